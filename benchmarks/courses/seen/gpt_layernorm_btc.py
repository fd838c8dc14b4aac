"""Layer norm over the channels of a (B, T, C) tensor."""

import numpy as np

import gradviz as gv


class LayerNorm:
    def __init__(self, w, b):
        self.w, self.b = w, b
        self.dw, self.db = np.zeros_like(w), np.zeros_like(b)

    def forward(self, x):
        C = x.shape[-1]
        mean = x.sum(-1, keepdims=True) / C
        var = ((x - mean) ** 2).sum(-1, keepdims=True) / C
        rstd = (var + 1e-5) ** -0.5
        self.cache = (x, mean, rstd)
        return (x - mean) * rstd * self.w + self.b

    def backward(self, dout):
        x, mean, rstd = self.cache
        # slip: x, rstd, mean = self.cache
        norm = (x - mean) * rstd
        # slip: norm = (x - mean) / rstd
        self.db += dout.sum((0, 1))
        self.dw += (dout * norm).sum((0, 1))
        # slip: self.dw += (dout * x).sum((0, 1))
        dnorm = dout * self.w
        dx = dnorm - dnorm.mean(-1, keepdims=True)
        # slip: dx = dnorm - dnorm.mean(1, keepdims=True)
        dx -= norm * (dnorm * norm).mean(-1, keepdims=True)
        # slip: dx -= norm * (dout * norm).mean(-1, keepdims=True)
        dx *= rstd
        # slip: dx *= rstd**2
        return dx


def check():
    g = np.random.default_rng(11)
    return gv.check_layer(LayerNorm(g.normal(size=4), g.normal(size=4)), g.normal(size=(2, 3, 4)))
