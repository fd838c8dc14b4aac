"""Multi-head self-attention with a skip connection, as a class."""

import numpy as np

import gradviz as gv


class MultiHead:
    def __init__(self, d_model, n_heads, rng):
        self.n_heads = n_heads
        self.w_qkv = 0.5 * rng.normal(size=(d_model, 3 * d_model))
        self.w_out = 0.5 * rng.normal(size=(d_model, d_model))
        self.grads = {}

    def split(self, t):
        return t.reshape(t.shape[0], t.shape[1], self.n_heads, -1).transpose(0, 2, 1, 3)

    def merge(self, t):
        return t.transpose(0, 2, 1, 3).reshape(t.shape[0], t.shape[2], -1)

    def forward(self, x):
        q, k, v = (self.split(t) for t in np.split(x @ self.w_qkv, 3, axis=-1))
        e = np.exp(q @ k.swapaxes(-1, -2) * q.shape[-1] ** -0.5)
        att = e / e.sum(-1, keepdims=True)
        ctx = self.merge(att @ v)
        self.saved = x, q, k, v, att, ctx
        return x + ctx @ self.w_out

    def backward(self, dy):
        x, q, k, v, att, ctx = self.saved
        self.grads["w_out"] = np.einsum("bti,btj->ij", ctx, dy)
        # slip: self.grads["w_out"] = np.einsum("bti,btj->ji", ctx, dy)
        dctx = self.split(dy @ self.w_out.T)
        # slip: dctx = (dy @ self.w_out.T).reshape(v.shape)
        datt = dctx @ v.swapaxes(-1, -2)
        dv = att.swapaxes(-1, -2) @ dctx
        dlogit = att * (datt - (att * datt).sum(-1, keepdims=True))
        # slip: dlogit = att * (1 - att) * datt
        dq = dlogit @ k * q.shape[-1] ** -0.5
        dk = dlogit.swapaxes(-1, -2) @ q * q.shape[-1] ** -0.5
        # slip: dk = dlogit.swapaxes(-1, -2) @ q
        dqkv = np.concatenate([self.merge(dq), self.merge(dk), self.merge(dv)], axis=-1)
        self.grads["w_qkv"] = np.einsum("bti,btj->ij", x, dqkv)
        return dy + dqkv @ self.w_qkv.T
        # slip: return dqkv @ self.w_qkv.T


def check():
    rng = np.random.default_rng(6)
    return gv.check_layer(MultiHead(4, 2, rng), rng.normal(size=(2, 3, 4)))
