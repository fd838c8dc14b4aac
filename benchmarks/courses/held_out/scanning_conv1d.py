"""Stride-one 1-D convolution and a downsampling step, as in CMU 11-785."""

import numpy as np

import gradviz as gv


class Conv1d:
    def __init__(self, W, b):
        self.W, self.b = W, b

    def forward(self, A):
        self.A = A
        K = self.W.shape[2]
        self.width = A.shape[2] - K + 1
        Z = np.zeros((A.shape[0], self.W.shape[0], self.width))
        for t in range(self.width):
            Z[:, :, t] = np.tensordot(A[:, :, t : t + K], self.W, axes=([1, 2], [1, 2])) + self.b
        return Z[:, :, ::2]

    def backward(self, dLdZ):
        K = self.W.shape[2]
        full = np.zeros((dLdZ.shape[0], dLdZ.shape[1], self.width))
        full[:, :, ::2] = dLdZ
        # slip: full[:, :, 1::2] = dLdZ
        self.db = full.sum(axis=(0, 2))
        # slip: self.db = full.sum(axis=2).mean(axis=0)
        self.dW = np.zeros(self.W.shape)
        for t in range(self.width):
            # slip: for t in range(dLdZ.shape[2]):
            self.dW += np.tensordot(full[:, :, t], self.A[:, :, t : t + K], axes=(0, 0))
        padded = np.pad(full, ((0, 0), (0, 0), (K - 1, K - 1)))
        flipped = np.flip(self.W, axis=2)
        # slip: flipped = np.flip(self.W)
        dLdA = np.zeros(self.A.shape)
        for t in range(self.A.shape[2]):
            # slip: for t in range(self.width):
            dLdA[:, :, t] = np.tensordot(padded[:, :, t : t + K], flipped, axes=([1, 2], [0, 2]))
        return dLdA


def check():
    rng = np.random.default_rng(13)

    def randn(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(Conv1d(randn(3, 2, 3), randn(3)), randn(2, 2, 8))
