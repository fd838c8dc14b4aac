"""Multi-head cross-attention from a decoder to an encoder, as a class."""

import numpy as np

import gradviz as gv


class CrossAttention:
    def __init__(self, d_model, heads, rng):
        self.Wq, self.Wk, self.Wv = (rng.normal(0, 0.5, (d_model, d_model)) for _ in range(3))
        self.heads, self.d_k = heads, d_model // heads

    def split(self, a):
        return a.reshape(len(a), self.heads, self.d_k).transpose(1, 0, 2)

    def merge(self, a):
        return a.transpose(1, 0, 2).reshape(a.shape[1], -1)

    def forward(self, dec, enc):
        Q, K, V = self.split(dec @ self.Wq), self.split(enc @ self.Wk), self.split(enc @ self.Wv)
        E = np.exp(Q @ K.transpose(0, 2, 1) / np.sqrt(self.d_k))
        P = E / E.sum(axis=-1, keepdims=True)
        self.saved = dec, enc, Q, K, V, P
        return self.merge(P @ V)

    def backward(self, dY):
        dec, enc, Q, K, V, P = self.saved
        dO = self.split(dY)
        # slip: dO = dY.reshape(self.heads, -1, self.d_k)
        dV = self.merge(P.transpose(0, 2, 1) @ dO)
        dP = dO @ V.transpose(0, 2, 1)
        dS = P * (dP - (dP * P).sum(axis=-1, keepdims=True))
        # slip: dS = P * (dP - (dP * P).sum(axis=1, keepdims=True))
        dS = dS / np.sqrt(self.d_k)
        # slip: dS = dS / np.sqrt(dec.shape[1])
        dQ = self.merge(dS @ K)
        # slip: dQ = self.merge(dS @ V)
        dK = self.merge(dS.transpose(0, 2, 1) @ Q)
        self.dWq, self.dWk, self.dWv = dec.T @ dQ, enc.T @ dK, enc.T @ dV
        d_enc = dK @ self.Wk.T + dV @ self.Wv.T
        # slip: d_enc = (dK + dV) @ self.Wk.T
        return dQ @ self.Wq.T, d_enc


def check():
    rng = np.random.default_rng(22)
    return gv.check_layer(
        CrossAttention(6, 2, rng), rng.normal(size=(3, 6)), rng.normal(size=(4, 6))
    )
