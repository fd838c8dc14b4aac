"""Batch normalisation as a class with running statistics and dLd names."""

import numpy as np

import gradviz as gv


class BatchNorm1d:
    def __init__(self, num_features, rng, alpha=0.9):
        self.alpha, self.eps = alpha, 1e-8
        self.BW = rng.normal(1, 0.3, size=(1, num_features))
        self.Bb = rng.normal(size=(1, num_features))
        self.running_M = np.zeros((1, num_features))
        self.running_V = np.ones((1, num_features))

    def forward(self, Z):
        self.Z, self.N = Z, Z.shape[0]
        self.M = np.mean(Z, axis=0, keepdims=True)
        self.V = np.var(Z, axis=0, keepdims=True)
        self.NZ = (Z - self.M) / np.sqrt(self.V + self.eps)
        self.BZ = self.BW * self.NZ + self.Bb
        self.running_M = self.alpha * self.running_M + (1 - self.alpha) * self.M
        self.running_V = self.alpha * self.running_V + (1 - self.alpha) * self.V
        return self.BZ

    def backward(self, dLdBZ):
        self.dBb = np.sum(dLdBZ, axis=0, keepdims=True)
        self.dBW = np.sum(dLdBZ * self.NZ, axis=0, keepdims=True)
        # slip: self.dBW = np.sum(dLdBZ * self.BZ, axis=0, keepdims=True)
        dLdNZ = dLdBZ * self.BW
        diff = self.Z - self.M
        # slip: diff = self.Z - self.running_M
        dLdV = -0.5 * np.sum(dLdNZ * diff * (self.V + self.eps) ** -1.5, axis=0)
        # slip: dLdV = -0.5 * np.sum(dLdNZ * diff * (self.V + self.eps) ** -0.5, axis=0)
        dLdM = -np.sum(dLdNZ / np.sqrt(self.V + self.eps), axis=0)
        # slip: dLdM = -np.sum(dLdBZ / np.sqrt(self.V + self.eps), axis=0)
        dLdZ = dLdNZ / np.sqrt(self.V + self.eps)
        dLdZ += dLdV * 2 * diff / self.N + dLdM / self.N
        # slip: dLdZ += dLdV * 2 * diff / self.N + dLdM
        return dLdZ


def check():
    rng = np.random.default_rng(3)
    return gv.check_layer(BatchNorm1d(4, rng), rng.normal(1, 2, size=(6, 4)))
