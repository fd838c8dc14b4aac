"""Causal attention whose query heads share one key and value head."""

import numpy as np

import gradviz as gv


def softmax(s):
    e = np.exp(s - s.max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)


def softmax_grad(dp, p):
    inner = (dp * p).sum(axis=-1, keepdims=True)
    # slip: inner = (dp * p).sum(axis=-2, keepdims=True)
    return p * (dp - inner)


class MultiQueryAttention:
    def __init__(self, dim, heads, rng):
        self.heads, self.hd = heads, dim // heads
        self.Wq = 0.5 * rng.normal(size=(dim, dim))
        self.Wk = 0.5 * rng.normal(size=(dim, self.hd))
        self.Wv = 0.5 * rng.normal(size=(dim, self.hd))
        self.Wo = 0.5 * rng.normal(size=(dim, dim))

    def split(self, a):
        return a.reshape(len(a), self.heads, self.hd).transpose(1, 0, 2)

    def merge(self, a):
        return a.transpose(1, 0, 2).reshape(a.shape[1], -1)

    def forward(self, x):
        q, k, v = self.split(x @ self.Wq), x @ self.Wk, x @ self.Wv
        scores = q @ k.T / np.sqrt(self.hd)
        allowed = np.tril(np.ones((len(x), len(x)), dtype=bool))
        att = softmax(np.where(allowed, scores, -1e9))
        ctx = self.merge(att @ v)
        self.saved = x, q, k, v, att, ctx
        return ctx @ self.Wo

    def backward(self, dy):
        x, q, k, v, att, ctx = self.saved
        self.dWo = ctx.T @ dy
        dctx = self.split(dy @ self.Wo.T)
        # slip: dctx = (dy @ self.Wo.T).reshape(q.shape)
        dv = (att.transpose(0, 2, 1) @ dctx).sum(axis=0)
        # slip: dv = (att @ dctx).sum(axis=0)
        dscores = softmax_grad(dctx @ v.T, att) / np.sqrt(self.hd)
        # slip: dscores = softmax_grad(dctx @ v.T, att) / np.sqrt(x.shape[1])
        dq = self.merge(dscores @ k)
        dk = (dscores.transpose(0, 2, 1) @ q).sum(axis=0)
        # slip: dk = dscores[0].T @ q[0]
        self.dWq = x.T @ dq
        self.dWk = x.T @ dk
        self.dWv = x.T @ dv
        return dq @ self.Wq.T + dk @ self.Wk.T + dv @ self.Wv.T


def check():
    rng = np.random.default_rng(3)
    return gv.check_layer(MultiQueryAttention(6, 2, rng), rng.normal(size=(4, 6)))
