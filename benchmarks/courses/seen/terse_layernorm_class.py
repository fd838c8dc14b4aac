"""LayerNorm over the last axis of (batch, time, channels)."""

import numpy as np

import gradviz as gv


class LN:
    def __init__(self, c, rng):
        self.g, self.b = rng.normal(1, 0.3, c), rng.normal(0, 0.3, c)

    def forward(self, x):
        self.r = (x.var(-1, keepdims=True) + 1e-5) ** -0.5
        self.u = (x - x.mean(-1, keepdims=True)) * self.r
        return self.g * self.u + self.b

    def backward(self, dy):
        u, v = self.u, dy * self.g
        self.dg = np.einsum("btc,btc->c", dy, u)
        # slip: self.dg = np.einsum("btc,btc->c", v, u)
        self.db = dy.sum((0, 1))
        # slip: self.db = dy.sum(1).mean(0)
        c = v - v.mean(-1, keepdims=True)
        # slip: c = v - v.mean(0, keepdims=True)
        return self.r * (c - u * (v * u).mean(-1, keepdims=True))
        # slip: return self.r * (c - u * (v * u).sum(-1, keepdims=True))
        # slip: return self.r * (c - u * (dy * u).mean(-1, keepdims=True))


def check():
    rng = np.random.default_rng(5)
    return gv.check_layer(LN(5, rng), rng.normal(size=(2, 3, 5)))
