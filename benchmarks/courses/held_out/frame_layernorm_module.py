"""Layer normalisation of audio frames, shaped (batch, time, channels)."""

import numpy as np

import gradviz as gv


class LayerNorm:
    def __init__(self, weight, bias):
        self.weight = weight
        self.bias = bias

    def forward(self, inp):
        centred = inp - inp.mean(-1, keepdims=True)
        self.rstd = 1 / np.sqrt((centred**2).mean(-1, keepdims=True) + 1e-5)
        self.norm = centred * self.rstd
        return self.norm * self.weight + self.bias

    def backward(self, g):
        self.bias_grad = g.sum((0, 1))
        # slip: self.bias_grad = g.sum(1).mean(0)
        self.weight_grad = (g * self.norm).sum((0, 1))
        # slip: self.weight_grad = g.sum((0, 1)) * self.norm.sum((0, 1))
        gn = g * self.weight
        shift = gn.mean(-1, keepdims=True)
        # slip: shift = gn.mean(0, keepdims=True)
        tilt = (gn * self.norm).mean(-1, keepdims=True)
        # slip: tilt = (g * self.norm).mean(-1, keepdims=True)
        return (gn - shift - self.norm * tilt) * self.rstd
        # slip: return (gn - shift - self.norm * tilt) / self.rstd


def check():
    rng = np.random.default_rng(21)
    layer = LayerNorm(rng.normal(1, 0.3, 5), rng.normal(size=5))
    return gv.check_layer(layer, rng.normal(size=(2, 3, 5)))
