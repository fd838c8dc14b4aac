"""Overlapping max pooling that remembers its winners, as in Berkeley CS189."""

import numpy as np

import gradviz as gv


class MaxPool2D:
    def __init__(self, size, stride):
        self.size, self.stride = size, stride

    def forward(self, X):
        k, s = self.size, self.stride
        C, H, W = self.in_shape = X.shape
        out = np.zeros((C, (H - k) // s + 1, (W - k) // s + 1))
        self.winner = np.zeros(out.shape, dtype=int)
        for c in range(C):
            for i in range(out.shape[1]):
                for j in range(out.shape[2]):
                    window = X[c, i * s : i * s + k, j * s : j * s + k]
                    self.winner[c, i, j] = np.argmax(window)
                    out[c, i, j] = np.max(window)
        return out

    def backward(self, dLdY):
        k, s = self.size, self.stride
        dLdX = np.zeros(self.in_shape)
        for c in range(dLdY.shape[0]):
            for i in range(dLdY.shape[1]):
                for j in range(dLdY.shape[2]):
                    # slip: for j in range(dLdY.shape[1]):
                    di, dj = divmod(self.winner[c, i, j], k)
                    # slip: dj, di = divmod(self.winner[c, i, j], k)
                    row = i * s + di
                    # slip: row = i + di
                    col = j * s + dj
                    dLdX[c, row, col] += dLdY[c, i, j]
                    # slip: dLdX[c, row, col] = dLdY[c, i, j]
                    # slip: dLdX[c, row, col] += dLdY[c, i, j] / k**2
        return dLdX


def check():
    rng = np.random.default_rng(12)

    def draw(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(MaxPool2D(3, 2), draw(2, 5, 7))
