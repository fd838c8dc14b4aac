"""A batch norm class with running statistics, examples in columns."""

import numpy as np

import gradviz as gv


class BatchNorm:
    def __init__(self, units):
        self.scale = np.linspace(0.6, 1.5, units).reshape(-1, 1)
        self.shift = np.zeros((units, 1))
        self.avg_mean = np.zeros((units, 1))
        self.eps = 1e-6

    def forward(self, S):
        mean = S.mean(axis=1, keepdims=True)
        self.v = S.var(axis=1, keepdims=True)
        self.avg_mean = 0.9 * self.avg_mean + 0.1 * mean
        self.S_hat = (S - mean) / np.sqrt(self.v + self.eps)
        return self.scale * self.S_hat + self.shift

    def backward(self, G):
        n = G.shape[1]
        # slip: n = G.shape[0]
        self.grad_scale = (G * self.S_hat).sum(axis=1, keepdims=True)
        self.grad_shift = G.sum(axis=1, keepdims=True)
        # slip: self.grad_shift = G.mean(axis=1, keepdims=True)
        G_hat = G * self.scale
        first = G_hat.sum(axis=1, keepdims=True)
        # slip: first = G_hat.sum(axis=0, keepdims=True)
        second = self.S_hat * (G_hat * self.S_hat).sum(axis=1, keepdims=True)
        # slip: second = (G_hat * self.S_hat).sum(axis=1, keepdims=True)
        return (n * G_hat - first - second) / (n * np.sqrt(self.v + self.eps))
        # slip: return (G_hat - first - second) / (n * np.sqrt(self.v + self.eps))


def check():
    return gv.check_layer(BatchNorm(3), np.random.default_rng(6).normal(1, 2, (3, 7)))
