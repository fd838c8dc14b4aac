"""The add-and-norm step of a transformer, as a class."""

import numpy as np

import gradviz as gv


class AddNorm:
    def __init__(self, width, rng):
        self.gain = 1 + 0.3 * rng.standard_normal(width)
        self.shift = 0.1 * rng.standard_normal(width)
        self.grad_gain = np.zeros(width)
        self.grad_shift = np.zeros(width)

    def forward(self, x, sub):
        total = x + sub
        centred = total - total.mean(-1, keepdims=True)
        self.rstd = 1 / np.sqrt((centred**2).mean(-1, keepdims=True) + 1e-5)
        self.normed = centred * self.rstd
        return self.normed * self.gain + self.shift

    def backward(self, dy):
        self.grad_shift = dy.sum(axis=(0, 1))
        # slip: self.grad_shift = dy.sum(axis=0)
        self.grad_gain = (dy * self.normed).sum(axis=(0, 1))
        dn = dy * self.gain
        mean_dn = dn.mean(-1, keepdims=True)
        # slip: mean_dn = dy.mean(-1, keepdims=True)
        # slip: mean_dn = dn.mean(1, keepdims=True)
        along = (dn * self.normed).mean(-1, keepdims=True)
        # slip: along = (dn * self.normed).sum(-1, keepdims=True)
        dtotal = (dn - mean_dn - self.normed * along) * self.rstd
        # slip: dtotal = (dn - mean_dn - self.normed * along) / self.rstd
        return dtotal, dtotal.copy()


def check():
    rng = np.random.default_rng(9)
    x, sub = rng.standard_normal((2, 2, 3, 5))
    return gv.check_layer(AddNorm(5, rng), x, sub)
