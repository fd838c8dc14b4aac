"""Masked scaled dot-product self-attention with its own softmax object."""

import numpy as np

import gradviz as gv


class Softmax:
    def forward(self, Z):
        E = np.exp(Z - Z.max(axis=-1, keepdims=True))
        self.A = E / E.sum(axis=-1, keepdims=True)
        return self.A

    def backward(self, dLdA):
        inner = np.sum(dLdA * self.A, axis=-1, keepdims=True)
        # slip: inner = np.sum(dLdA * self.A, axis=1, keepdims=True)
        dLdZ = self.A * (dLdA - inner)
        # slip: dLdZ = self.A * (1 - self.A) * dLdA
        return dLdZ


class ScaledDotProductAttention:
    def __init__(self):
        self.softmax = Softmax()

    def forward(self, Q, K, V, mask):
        self.Q, self.K, self.V = Q, K, V
        scaled = Q @ K.transpose(0, 2, 1) / np.sqrt(Q.shape[-1])
        self.weights = self.softmax.forward(np.where(mask, -1e9, scaled))
        return self.weights @ V

    def backward(self, d_output):
        d_V = self.weights.transpose(0, 2, 1) @ d_output
        # slip: d_V = self.weights @ d_output
        d_weights = d_output @ self.V.transpose(0, 2, 1)
        d_scaled = self.softmax.backward(d_weights)
        d_scores = d_scaled / np.sqrt(self.Q.shape[-1])
        # slip: d_scores = d_scaled / np.sqrt(self.V.shape[-1])
        d_Q = d_scores @ self.K
        d_K = d_scores.transpose(0, 2, 1) @ self.Q
        # slip: d_K = d_scores @ self.Q
        return d_Q, d_K, d_V


def check():
    rng = np.random.default_rng(15)
    Q, K = rng.normal(size=(2, 2, 4, 3))
    mask = np.triu(np.ones((4, 4), dtype=bool), k=1)
    return gv.check_layer(ScaledDotProductAttention(), Q, K, rng.normal(size=(2, 4, 5)), mask)
