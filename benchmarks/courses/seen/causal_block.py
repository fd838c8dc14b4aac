"""Masked self-attention with a skip connection, as a layer with a dict of gradients."""

import numpy as np

import gradviz as gv


class CausalAttention:
    def __init__(self, width, rng):
        self.params = {name: rng.normal(0, 0.4, (width, width)) for name in ("Wq", "Wk", "Wv")}
        self.grads = {}
        self.scale = 1 / np.sqrt(width)

    def forward(self, x):
        q, k, v = x @ self.params["Wq"], x @ self.params["Wk"], x @ self.params["Wv"]
        allowed = np.tril(np.ones((x.shape[1], x.shape[1]), dtype=bool))
        scores = np.where(allowed, q @ k.swapaxes(1, 2) * self.scale, -1e9)
        att = np.exp(scores - scores.max(axis=-1, keepdims=True))
        att = att / att.sum(axis=-1, keepdims=True)
        self.saved = x, q, k, v, att
        return x + att @ v

    def backward(self, gy):
        x, q, k, v, att = self.saved
        # slip: x, q, v, k, att = self.saved
        gv_ = att.swapaxes(1, 2) @ gy
        # slip: gv_ = att @ gy
        gatt = gy @ v.swapaxes(1, 2)
        # slip: gatt = v @ gy.swapaxes(1, 2)
        gscores = att * (gatt - (gatt * att).sum(axis=-1, keepdims=True))
        # slip: gscores = att * (1 - att) * gatt
        # slip: gscores = att * (gatt - (gatt * att).sum(axis=1, keepdims=True))
        # slip: gscores = att * (gatt - gatt.sum(axis=-1, keepdims=True))
        gscores = gscores * self.scale
        # slip: gscores = gscores / self.scale
        # slip: pass
        gq = gscores @ k
        # slip: gq = gscores @ q
        gk = gscores.swapaxes(1, 2) @ q
        # slip: gk = gscores @ q
        gx = gy.copy()
        # slip: gx = np.zeros_like(gy)
        for name, g in (("Wq", gq), ("Wk", gk), ("Wv", gv_)):
            self.grads[name] = np.einsum("bti,btj->ij", x, g)
            # slip: self.grads[name] = np.einsum("bti,btj->ji", x, g)
            gx += g @ self.params[name].T
            # slip: gx += g @ self.params[name]
        return gx


def check():
    rng = np.random.default_rng(18)
    return gv.check_layer(CausalAttention(6, rng), rng.normal(size=(2, 5, 6)))
