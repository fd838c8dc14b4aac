"""A convolution layer with stride and zero padding, written with loops."""

import numpy as np

import gradviz as gv


class Conv2D:
    def __init__(self, kernels, bias, stride, pad):
        self.kernels, self.bias = kernels, bias
        self.stride, self.pad = stride, pad

    def forward(self, image):
        p, s, k = self.pad, self.stride, self.kernels.shape[2]
        self.padded = np.pad(image, ((0, 0), (p, p), (p, p)))
        size = (self.padded.shape[1] - k) // s + 1
        out = np.zeros((len(self.kernels), size, size))
        for f in range(len(self.kernels)):
            for r in range(size):
                for c in range(size):
                    patch = self.padded[:, r * s : r * s + k, c * s : c * s + k]
                    out[f, r, c] = np.sum(patch * self.kernels[f]) + self.bias[f]
        return out

    def backward(self, delta):
        p, s, k = self.pad, self.stride, self.kernels.shape[2]
        self.kernels_grad = np.zeros_like(self.kernels)
        self.bias_grad = np.zeros_like(self.bias)
        d_pad = np.zeros_like(self.padded)
        for f in range(delta.shape[0]):
            for r in range(delta.shape[1]):
                for c in range(delta.shape[2]):
                    top, left = r * s, c * s
                    # slip: top, left = r, c
                    g = delta[f, r, c]
                    # slip: g = delta[f, c, r]
                    self.kernels_grad[f] += g * self.padded[:, top : top + k, left : left + k]
                    self.bias_grad[f] += g
                    # slip: self.bias_grad[f] = g
                    d_pad[:, top : top + k, left : left + k] += g * self.kernels[f]
                    # slip: d_pad[:, top : top + k, left : left + k] = g * self.kernels[f]
        d_image = d_pad[:, p:-p, p:-p]
        # slip: d_image = d_pad[:, : -2 * p, : -2 * p]
        return d_image


def check():
    rng = np.random.default_rng(9)
    layer = Conv2D(rng.normal(size=(2, 2, 3, 3)), rng.normal(size=2), 2, 1)
    return gv.check_layer(layer, rng.normal(size=(2, 5, 5)))
