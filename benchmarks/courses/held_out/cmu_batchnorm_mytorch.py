"""Batch norm as a class with dLd names (after CMU 11-785)."""

import numpy as np

import gradviz as gv


class BatchNorm:
    def __init__(self, features, rng):
        self.eps = 1e-5
        self.gamma = 1 + 0.3 * rng.normal(size=(1, features))
        self.beta = 0.3 * rng.normal(size=(1, features))

    def forward(self, Z):
        self.Z = Z
        self.N = Z.shape[0]
        self.M = np.mean(Z, axis=0, keepdims=True)
        self.V = np.mean((Z - self.M) ** 2, axis=0, keepdims=True)
        self.NZ = (Z - self.M) / np.sqrt(self.V + self.eps)
        return self.gamma * self.NZ + self.beta

    def backward(self, dLdBZ):
        self.dbeta = np.sum(dLdBZ, axis=0, keepdims=True)
        self.dgamma = np.sum(dLdBZ * self.NZ, axis=0, keepdims=True)
        # slip: self.dgamma = np.sum(dLdBZ * self.Z, axis=0, keepdims=True)
        dLdNZ = dLdBZ * self.gamma
        ZM = self.Z - self.M
        var = self.V + self.eps
        # slip: var = np.sqrt(self.V + self.eps)
        dLdV = -0.5 * np.sum(dLdNZ * ZM * var**-1.5, axis=0)
        # slip: dLdV = -0.5 * np.sum(dLdNZ * ZM * var**-0.5, axis=0)
        dLdM = -np.sum(dLdNZ / np.sqrt(var), axis=0)
        # slip: dLdM = np.sum(dLdNZ / np.sqrt(var), axis=0)
        dLdZ = dLdNZ / np.sqrt(var) + dLdV * 2 * ZM / self.N + dLdM / self.N
        # slip: dLdZ = dLdNZ / np.sqrt(var) + dLdV * 2 * ZM / self.N + dLdM
        return dLdZ


def check():
    rng = np.random.default_rng(7)
    return gv.check_layer(BatchNorm(4, rng), 2 * rng.normal(size=(6, 4)) + 1)
