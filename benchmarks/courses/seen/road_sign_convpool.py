"""Convolution, ReLU and max pooling layers with loops, for small sign images."""

import numpy as np

import gradviz as gv


class Conv:
    def __init__(self, rng):
        self.kernels = 0.5 * rng.normal(size=(2, 2, 3, 3))
        self.bias = 0.1 * rng.normal(size=2)

    def forward(self, img):
        self.padded = np.pad(img, ((0, 0), (1, 1), (1, 1)))
        out = np.zeros((len(self.bias), *img.shape[1:]))
        for f, r, c in np.ndindex(out.shape):
            patch = self.padded[:, r : r + 3, c : c + 3]
            out[f, r, c] = np.sum(patch * self.kernels[f]) + self.bias[f]
        return out

    def backward(self, grad):
        self.grad_kernels = np.zeros_like(self.kernels)
        self.grad_bias = grad.sum(axis=(1, 2))
        dpad = np.zeros_like(self.padded)
        for f, r, c in np.ndindex(grad.shape):
            g = grad[f, r, c]
            # slip: g = grad[f, c, r]
            self.grad_kernels[f] += g * self.padded[:, r : r + 3, c : c + 3]
            dpad[:, r : r + 3, c : c + 3] += g * self.kernels[f]
            # slip: dpad[:, r : r + 3, c : c + 3] += g * self.kernels[f, :, ::-1, ::-1]
        return dpad[:, 1:-1, 1:-1]
        # slip: return dpad[:, :-2, :-2]


class MaxPool:
    def forward(self, a):
        self.a = a
        out = np.zeros((a.shape[0], a.shape[1] // 2, a.shape[2] // 2))
        for f, r, c in np.ndindex(out.shape):
            out[f, r, c] = a[f, 2 * r : 2 * r + 2, 2 * c : 2 * c + 2].max()
        return out

    def backward(self, grad):
        da = np.zeros_like(self.a)
        for f, r, c in np.ndindex(grad.shape):
            window = self.a[f, 2 * r : 2 * r + 2, 2 * c : 2 * c + 2]
            i, j = divmod(np.argmax(window), 2)
            # slip: j, i = divmod(np.argmax(window), 2)
            da[f, 2 * r + i, 2 * c + j] += grad[f, r, c]
            # slip: da[f, r + i, c + j] += grad[f, r, c]
        return da


class Features:
    def __init__(self, rng):
        self.conv, self.pool = Conv(rng), MaxPool()

    def forward(self, img):
        self.pooled = self.pool.forward(self.conv.forward(img))
        return np.maximum(self.pooled, 0)

    def backward(self, grad):
        return self.conv.backward(self.pool.backward(grad * (self.pooled > 0)))


def check():
    rng = np.random.default_rng(11)
    return gv.check_layer(Features(rng), rng.normal(size=(2, 4, 4)))
