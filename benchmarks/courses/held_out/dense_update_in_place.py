"""A softplus layer on columns that takes its own descent step (after MIT 6.036)."""

import numpy as np

import gradviz as gv


class SoftplusLayer:
    def __init__(self, m, n, rng):
        self.W = 0.6 * rng.normal(size=(m, n))
        self.W0 = 0.2 * rng.normal(size=(n, 1))

    def forward(self, A):
        self.A = A
        self.Z = self.W.T @ A + self.W0
        self.out = np.log(1 + np.exp(self.Z))
        return self.out

    def backward(self, dLdOut, learning_rate):
        slope = 1 / (1 + np.exp(-self.Z))
        # slip: slope = 1 / (1 + np.exp(self.Z))
        # slip: slope = 1 / (1 + np.exp(-self.out))
        dLdZ = dLdOut * slope
        self.dW = self.A @ dLdZ.T
        # slip: self.dW = self.A @ dLdOut.T
        self.dW0 = dLdZ.sum(axis=1, keepdims=True)
        # slip: self.dW0 = dLdZ.mean(axis=1, keepdims=True)
        W_before = self.W.copy()
        # slip: W_before = self.W
        self.W -= learning_rate * self.dW
        self.W0 -= learning_rate * self.dW0
        return W_before @ dLdZ


def check():
    rng = np.random.default_rng(30)
    return gv.check_layer(SoftplusLayer(4, 3, rng), rng.normal(size=(4, 5)))
