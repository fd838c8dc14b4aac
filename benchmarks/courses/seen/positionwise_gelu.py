"""The feed-forward half of a transformer block, from small layer objects."""

import numpy as np

import gradviz as gv

C = np.sqrt(2 / np.pi)


class Linear:
    def __init__(self, n_in, n_out, rng):
        self.W, self.b = rng.normal(0, 0.5, (n_in, n_out)), rng.normal(0, 0.5, n_out)

    def forward(self, x):
        self.x = x
        return x @ self.W + self.b

    def backward(self, g):
        self.dW = np.einsum("bti,bto->io", self.x, g)
        # slip: self.dW = self.x.sum(axis=0).T @ g.sum(axis=0)
        self.db = g.sum(axis=(0, 1))
        return g @ self.W.T


class GELU:
    def forward(self, x):
        self.x = x
        self.t = np.tanh(C * (x + 0.044715 * x**3))
        return 0.5 * x * (1 + self.t)

    def backward(self, g):
        du = C * (1 + 3 * 0.044715 * self.x**2)
        # slip: du = C * (1 + 0.044715 * self.x**2)
        slope = 0.5 * (1 + self.t) + 0.5 * self.x * (1 - self.t**2) * du
        # slip: slope = 0.5 * (1 + self.t) + 0.5 * (1 - self.t**2) * du
        return g * slope
        # slip: return slope


class FeedForward:
    def __init__(self, rng):
        self.up, self.act, self.down = Linear(3, 6, rng), GELU(), Linear(6, 3, rng)

    def forward(self, x):
        return x + self.down.forward(self.act.forward(self.up.forward(x)))

    def backward(self, g):
        branch = self.up.backward(self.act.backward(self.down.backward(g)))
        return g + branch
        # slip: return 1 + branch


def check():
    rng = np.random.default_rng(23)
    return gv.check_layer(FeedForward(rng), rng.normal(size=(2, 4, 3)))
