"""Layer normalisation over the channels of a (B, T, C) tensor."""

import numpy as np

import gradviz as gv


class LayerNorm:
    def __init__(self, weight, bias):
        self.weight = weight
        self.bias = bias

    def forward(self, inp):
        centred = inp - inp.mean(-1, keepdims=True)
        self.rstd = ((centred**2).mean(-1, keepdims=True) + 1e-5) ** -0.5
        self.norm = centred * self.rstd
        return self.norm * self.weight + self.bias

    def backward(self, dout):
        self.dbias = dout.sum((0, 1))
        # slip: self.dbias = dout.sum(1).mean(0)
        self.dweight = (dout * self.norm).sum((0, 1))
        dnorm = dout * self.weight
        # slip: dnorm = dout
        mean_part = dnorm.mean(-1, keepdims=True)
        # slip: mean_part = dnorm.mean(0, keepdims=True)
        var_part = self.norm * (dnorm * self.norm).mean(-1, keepdims=True)
        # slip: var_part = self.norm * (dout * self.norm).mean(-1, keepdims=True)
        dinp = (dnorm - mean_part - var_part) * self.rstd
        # slip: dinp = (dnorm - mean_part - var_part) / self.rstd
        return dinp


def check():
    rng = np.random.default_rng(7)
    layer = LayerNorm(rng.normal(size=5), rng.normal(size=5))
    return gv.check_layer(layer, rng.normal(size=(2, 3, 5)))
