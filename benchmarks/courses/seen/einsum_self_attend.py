"""Batched self-attention with a skip connection, in einsum."""

import numpy as np

import gradviz as gv

rng = np.random.default_rng(40)


class SelfAttention:
    def __init__(self, d, dk):
        self.params = {
            "Wq": rng.normal(size=(d, dk)) * 0.6,
            "Wk": rng.normal(size=(d, dk)) * 0.6,
            "Wv": rng.normal(size=(d, d)) * 0.6,
        }
        self.grads = {name: np.zeros_like(p) for name, p in self.params.items()}
        self.dk = dk

    def forward(self, x):
        q, k, v = (x @ self.params[name] for name in ("Wq", "Wk", "Wv"))
        sim = np.einsum("bid,bjd->bij", q, k) / np.sqrt(self.dk)
        att = np.exp(sim) / np.exp(sim).sum(-1, keepdims=True)
        self.memo = x, q, k, v, att
        return x + np.einsum("bij,bjd->bid", att, v)

    def backward(self, gy):
        x, q, k, v, att = self.memo
        # slip: x, k, q, v, att = self.memo
        P = self.params
        gv_ = np.einsum("bij,bid->bjd", att, gy)
        # slip: gv_ = np.einsum("bij,bjd->bid", att, gy)
        gatt = np.einsum("bid,bjd->bij", gy, v)
        gsim = att * (gatt - (gatt * att).sum(-1, keepdims=True))
        # slip: gsim = att * (gatt - gatt.sum(-1, keepdims=True))
        # slip: gsim = att * (gatt - (gatt * att).sum(1, keepdims=True))
        gsim = gsim / np.sqrt(self.dk)
        # slip: gsim = gsim / np.sqrt(x.shape[-1])
        gq = gsim @ k
        gk = gsim.transpose(0, 2, 1) @ q
        # slip: gk = gsim @ q
        self.grads["Wq"] = np.einsum("btd,bte->de", x, gq)
        self.grads["Wk"] = np.einsum("btd,bte->de", x, gk)
        # slip: self.grads["Wk"] = np.einsum("btd,bte->de", x, gq)
        self.grads["Wv"] = np.einsum("btd,bte->de", x, gv_)
        gx = gy + gq @ P["Wq"].T + gk @ P["Wk"].T + gv_ @ P["Wv"].T
        # slip: gx = gq @ P["Wq"].T + gk @ P["Wk"].T + gv_ @ P["Wv"].T
        return gx


layer = SelfAttention(3, 2)
x = rng.normal(size=(2, 4, 3))


def check():
    return gv.check_layer(layer, x)
