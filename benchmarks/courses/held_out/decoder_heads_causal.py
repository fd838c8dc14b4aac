"""Causal multi-head attention with a fused projection and a skip connection."""

import numpy as np

import gradviz as gv


class CausalAttention:
    def __init__(self, dim, heads, rng):
        self.heads = heads
        self.params = {
            "Wqkv": 0.5 * rng.normal(size=(dim, 3 * dim)),
            "Wo": 0.5 * rng.normal(size=(dim, dim)),
        }
        self.grads = {}

    def split(self, a):
        return a.reshape(len(a), self.heads, -1).transpose(1, 0, 2)

    def merge(self, a):
        return a.transpose(1, 0, 2).reshape(a.shape[1], -1)

    def forward(self, x):
        q, k, v = (self.split(a) for a in np.split(x @ self.params["Wqkv"], 3, axis=1))
        scores = q @ k.transpose(0, 2, 1) / np.sqrt(q.shape[-1])
        scores = np.where(np.tri(len(x), dtype=bool), scores, -1e9)
        e = np.exp(scores - scores.max(-1, keepdims=True))
        att = e / e.sum(-1, keepdims=True)
        y = self.merge(att @ v)
        self.cache = x, q, k, v, att, y
        return x + y @ self.params["Wo"]

    def backward(self, dout):
        x, q, k, v, att, y = self.cache
        self.grads["Wo"] = y.T @ dout
        # slip: self.grads["Wo"] = x.T @ dout
        dy = self.split(dout @ self.params["Wo"].T)
        # slip: dy = (dout @ self.params["Wo"].T).reshape(v.shape)
        datt = dy @ v.transpose(0, 2, 1)
        dv = att.transpose(0, 2, 1) @ dy
        dscores = att * (datt - (datt * att).sum(-1, keepdims=True))
        # slip: dscores = att * (1 - att) * datt
        dq = dscores @ k / np.sqrt(q.shape[-1])
        dk = dscores.transpose(0, 2, 1) @ q / np.sqrt(q.shape[-1])
        # slip: dk = dscores.transpose(0, 2, 1) @ q
        dqkv = np.hstack([self.merge(dq), self.merge(dk), self.merge(dv)])
        self.grads["Wqkv"] = x.T @ dqkv
        return dout + dqkv @ self.params["Wqkv"].T
        # slip: return dqkv @ self.params["Wqkv"].T


def check():
    rng = np.random.default_rng(21)
    return gv.check_layer(CausalAttention(4, 2, rng), rng.normal(size=(5, 4)))
