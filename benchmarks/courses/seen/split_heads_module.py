"""Self-attention with two heads, looping over slices of the projections."""

import numpy as np

import gradviz as gv


class MultiHead:
    def __init__(self, dim, heads, rng):
        self.heads, self.hd = heads, dim // heads
        self.Wq, self.Wk = rng.normal(0, 0.5, (dim, dim)), rng.normal(0, 0.5, (dim, dim))
        self.Wv, self.Wo = rng.normal(0, 0.5, (dim, dim)), rng.normal(0, 0.5, (dim, dim))

    def forward(self, x):
        self.x = x
        self.q, self.k, self.v = x @ self.Wq, x @ self.Wk, x @ self.Wv
        self.maps, parts = [], []
        for i in range(self.heads):
            sl = slice(i * self.hd, (i + 1) * self.hd)
            e = np.exp(self.q[:, sl] @ self.k[:, sl].T * self.hd**-0.5)
            att = e / e.sum(axis=1, keepdims=True)
            self.maps.append(att)
            parts.append(att @ self.v[:, sl])
        self.merged = np.hstack(parts)
        return self.merged @ self.Wo

    def backward(self, gy):
        self.grad_Wo = self.merged.T @ gy
        gmerged = gy @ self.Wo.T
        # slip: gmerged = gy @ self.Wo
        gq, gk, gv_ = np.zeros_like(self.q), np.zeros_like(self.k), np.zeros_like(self.v)
        # slip: gq = gk = gv_ = np.zeros_like(self.q)
        for i in range(self.heads):
            sl = slice(i * self.hd, (i + 1) * self.hd)
            att = self.maps[i]
            gv_[:, sl] = att.T @ gmerged[:, sl]
            gatt = gmerged[:, sl] @ self.v[:, sl].T
            gscore = att * (gatt - np.sum(gatt * att, axis=1, keepdims=True)) * self.hd**-0.5
            # slip: gscore = att * (gatt - np.sum(gatt * att, axis=1)) * self.hd**-0.5
            gq[:, sl] = gscore @ self.k[:, sl]
            # slip: gq[:, sl] = gscore @ self.q[:, sl]
            gk[:, sl] = gscore.T @ self.q[:, sl]
        self.grad_Wq = self.x.T @ gq
        self.grad_Wk = self.x.T @ gk
        self.grad_Wv = self.x.T @ gv_
        return gq @ self.Wq.T + gk @ self.Wk.T + gv_ @ self.Wv.T
        # slip: return gv_ @ self.Wv.T


def check():
    rng = np.random.default_rng(20)
    return gv.check_layer(MultiHead(4, 2, rng), rng.normal(size=(3, 4)))
