"""A dilated 1-D convolution with ReLU and global average pooling, for motion sensors."""

import numpy as np

import gradviz as gv


class ConvPool1D:
    def __init__(self, W, b, dilation):
        self.W, self.b, self.dilation = W, b, dilation

    def forward(self, A):
        self.A = A
        K = self.W.shape[2]
        T = A.shape[2] - (K - 1) * self.dilation
        Z = self.b[None, :, None]
        for k in range(K):
            s = k * self.dilation
            Z = Z + np.einsum("oc,nct->not", self.W[:, :, k], A[:, :, s : s + T])
        self.Z = Z
        return np.maximum(Z, 0).mean(axis=2)

    def backward(self, dLdY):
        T = self.Z.shape[2]
        dLdH = np.repeat(dLdY[:, :, None], T, axis=2) / T
        # slip: dLdH = np.repeat(dLdY[:, :, None], T, axis=2) / self.A.shape[2]
        dLdZ = dLdH * (self.Z > 0)
        # slip: dLdZ = dLdH * np.maximum(self.Z, 0)
        self.db = dLdZ.sum(axis=(0, 2))
        # slip: self.db = dLdH.sum(axis=(0, 2))
        self.dW = np.zeros(self.W.shape)
        dLdA = np.zeros(self.A.shape)
        for k in range(self.W.shape[2]):
            s = k * self.dilation
            self.dW[:, :, k] = np.einsum("not,nct->oc", dLdZ, self.A[:, :, s : s + T])
            # slip: self.dW[:, :, k] = np.einsum("not,nct->oc", dLdZ, self.A[:, :, k : k + T])
            dLdA[:, :, s : s + T] += np.einsum("not,oc->nct", dLdZ, self.W[:, :, k])
            # slip: dLdA[:, :, s : s + T] += np.einsum("not,oc->nct", dLdZ, self.W[:, :, -k])
        return dLdA


def check():
    rng = np.random.default_rng(785)
    layer = ConvPool1D(rng.normal(size=(3, 2, 3)), rng.normal(size=3), 2)
    return gv.check_layer(layer, rng.normal(size=(2, 2, 9)))
