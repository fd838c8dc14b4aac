"""A deep perceptron of Linear, GELU and Tanh objects."""

import numpy as np

import gradviz as gv


class Linear:
    def __init__(self, in_features, out_features, rng):
        self.W = 0.6 * rng.normal(size=(out_features, in_features))
        self.b = 0.2 * rng.normal(size=(out_features, 1))

    def forward(self, A):
        self.A = A
        self.Ones = np.ones((A.shape[0], 1))
        return A @ self.W.T + self.Ones @ self.b.T

    def backward(self, dLdZ):
        self.dW = dLdZ.T @ self.A
        # slip: self.dW = dLdZ.T @ self.A / self.A.shape[0]
        self.db = dLdZ.T @ self.Ones
        return dLdZ @ self.W


class GELU:
    def forward(self, Z):
        self.Z = Z
        self.T = np.tanh(np.sqrt(2 / np.pi) * (Z + 0.044715 * Z**3))
        return 0.5 * Z * (1 + self.T)

    def backward(self, dLdA):
        inner = np.sqrt(2 / np.pi) * (1 + 3 * 0.044715 * self.Z**2)
        # slip: inner = np.sqrt(2 / np.pi) * (1 + 0.044715 * self.Z**2)
        dAdZ = 0.5 * (1 + self.T) + 0.5 * self.Z * (1 - self.T**2) * inner
        # slip: dAdZ = 0.5 * (1 + self.T) + 0.5 * (1 - self.T**2) * inner
        return dLdA * dAdZ


class Tanh:
    def forward(self, Z):
        self.A = np.tanh(Z)
        return self.A

    def backward(self, dLdA):
        return dLdA * (1 - self.A**2)
        # slip: return 1 - self.A**2
        # slip: return dLdA * (1 - self.A) ** 2


class MLP:
    def __init__(self, rng):
        self.layers = [Linear(3, 5, rng), GELU(), Linear(5, 4, rng), Tanh(), Linear(4, 2, rng)]

    def forward(self, A):
        for layer in self.layers:
            A = layer.forward(A)
        return A

    def backward(self, dLdA):
        for layer in reversed(self.layers):
            dLdA = layer.backward(dLdA)
        return dLdA


def check():
    rng = np.random.default_rng(21)
    return gv.check_layer(MLP(rng), rng.normal(size=(6, 3)))
