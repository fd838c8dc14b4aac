"""A small CNN for one grey image: 3x3 filters, ReLU and 2x2 max pooling."""

import numpy as np

import gradviz as gv


class ConvPool:
    def __init__(self, num_filters):
        self.filters = np.random.randn(num_filters, 3, 3) / 3

    def regions(self, image):
        for i in range(image.shape[0] - 2):
            for j in range(image.shape[1] - 2):
                yield image[i : i + 3, j : j + 3], i, j

    def forward(self, image):
        self.last_input = image
        h, w = image.shape[0] - 2, image.shape[1] - 2
        conv = np.zeros((h, w, len(self.filters)))
        for region, i, j in self.regions(image):
            conv[i, j] = np.sum(region * self.filters, axis=(1, 2))
        self.last_conv = conv
        pooled = np.zeros((h // 2, w // 2, len(self.filters)))
        for i in range(h // 2):
            for j in range(w // 2):
                pooled[i, j] = np.amax(conv[2 * i : 2 * i + 2, 2 * j : 2 * j + 2], axis=(0, 1))
        self.last_pooled = pooled
        return np.maximum(pooled, 0)

    def backward(self, d_L_d_out):
        d_L_d_pool = d_L_d_out * (self.last_pooled > 0)
        # slip: d_L_d_pool = np.maximum(d_L_d_out, 0)
        d_L_d_conv = np.zeros(self.last_conv.shape)
        for i, j, f in np.ndindex(d_L_d_pool.shape):
            patch = self.last_conv[2 * i : 2 * i + 2, 2 * j : 2 * j + 2, f]
            i2, j2 = divmod(np.argmax(patch), 2)
            # slip: j2, i2 = divmod(np.argmax(patch), 2)
            d_L_d_conv[2 * i + i2, 2 * j + j2, f] = d_L_d_pool[i, j, f]
            # slip: d_L_d_conv[i + i2, j + j2, f] = d_L_d_pool[i, j, f]
        self.grad_filters = np.zeros(self.filters.shape)
        d_L_d_input = np.zeros(self.last_input.shape)
        for region, i, j in self.regions(self.last_input):
            for f in range(len(self.filters)):
                d = d_L_d_conv[i, j, f]
                self.grad_filters[f] += d * region
                # slip: self.grad_filters[f] = d * region
                d_L_d_input[i : i + 3, j : j + 3] += d * self.filters[f]
                # slip: d_L_d_input[i : i + 3, j : j + 3] += d * np.flip(self.filters[f])
        return d_L_d_input


def check():
    np.random.seed(20)
    return gv.check_layer(ConvPool(2), np.random.randn(6, 6))
