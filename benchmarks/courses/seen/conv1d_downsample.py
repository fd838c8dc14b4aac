"""A strided 1-D convolution made of a stride-1 layer and a downsampling layer."""

import numpy as np

import gradviz as gv


class Conv1dStride1:
    def __init__(self, in_channels, out_channels, kernel_size, rng):
        self.k = kernel_size
        self.W = rng.normal(size=(out_channels, in_channels, kernel_size))
        self.b = rng.normal(size=out_channels)
        self.dW, self.db = np.zeros_like(self.W), np.zeros_like(self.b)

    def forward(self, A):
        self.A = A
        Z = np.zeros((A.shape[0], self.W.shape[0], A.shape[2] - self.k + 1))
        for i in range(Z.shape[2]):
            Z[:, :, i] = np.tensordot(A[:, :, i : i + self.k], self.W, ((1, 2), (1, 2))) + self.b
        return Z

    def backward(self, dLdZ):
        width = dLdZ.shape[2]
        self.db = np.sum(dLdZ, axis=(0, 2))
        # slip: self.db = np.sum(dLdZ, axis=2).mean(axis=0)
        for i in range(self.k):
            self.dW[:, :, i] = np.tensordot(dLdZ, self.A[:, :, i : i + width], ((0, 2), (0, 2)))
        padded = np.pad(dLdZ, ((0, 0), (0, 0), (self.k - 1, self.k - 1)))
        # slip: padded = np.pad(dLdZ, ((0, 0), (0, 0), (self.k, self.k)))
        flipped = np.flip(self.W, axis=2)
        # slip: flipped = np.flip(self.W)
        dLdA = np.zeros(self.A.shape)
        for i in range(self.A.shape[2]):
            # slip: for i in range(width):
            dLdA[:, :, i] = np.tensordot(padded[:, :, i : i + self.k], flipped, ((1, 2), (0, 2)))
        return dLdA


class Downsample1d:
    def __init__(self, factor):
        self.factor = factor

    def forward(self, A):
        self.input_shape = A.shape
        return A[:, :, :: self.factor]

    def backward(self, dLdZ):
        dLdA = np.zeros(self.input_shape)
        dLdA[:, :, :: self.factor] = dLdZ
        # slip: dLdA[:, :, : dLdZ.shape[2]] = dLdZ
        return dLdA


class Conv1d:
    def __init__(self, rng):
        self.conv1d_stride1 = Conv1dStride1(2, 3, 3, rng)
        self.downsample1d = Downsample1d(2)

    def forward(self, A):
        return self.downsample1d.forward(self.conv1d_stride1.forward(A))

    def backward(self, dLdZ):
        return self.conv1d_stride1.backward(self.downsample1d.backward(dLdZ))


def check():
    rng = np.random.default_rng(7)
    return gv.check_layer(Conv1d(rng), rng.normal(size=(2, 2, 9)))
