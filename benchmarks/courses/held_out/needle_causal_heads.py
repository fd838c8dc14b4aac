"""Causal multi-head attention as a class, in the manner of CMU 10-414."""

import numpy as np

import gradviz as gv


class MultiHead:
    def __init__(self, w_qkv, w_out, heads):
        self.w_qkv, self.w_out, self.heads = w_qkv, w_out, heads

    def split(self, m):
        return m.reshape(len(m), self.heads, -1).swapaxes(0, 1)

    def merge(self, m):
        return m.swapaxes(0, 1).reshape(m.shape[1], -1)

    def forward(self, x):
        q, k, v = (self.split(m) for m in np.split(x @ self.w_qkv, 3, axis=1))
        mask = np.triu(np.full((len(x), len(x)), -1e9), 1)
        e = np.exp(q @ k.swapaxes(1, 2) / np.sqrt(q.shape[2]) + mask)
        attn = e / e.sum(axis=-1, keepdims=True)
        context = self.merge(attn @ v)
        self.saved = x, q, k, v, attn, context
        return context @ self.w_out

    def backward(self, grad):
        x, q, k, v, attn, context = self.saved
        self.grad_w_out = context.T @ grad
        # slip: self.grad_w_out = x.T @ grad
        g_heads = self.split(grad @ self.w_out.T)
        # slip: g_heads = (grad @ self.w_out.T).reshape(v.shape)
        g_v = attn.swapaxes(1, 2) @ g_heads
        g_attn = g_heads @ v.swapaxes(1, 2)
        g_scores = attn * (g_attn - (g_attn * attn).sum(axis=-1, keepdims=True))
        # slip: g_scores = attn * (1 - attn) * g_attn
        g_q = g_scores @ k / np.sqrt(q.shape[2])
        # slip: g_q = g_scores @ k
        g_k = g_scores.swapaxes(1, 2) @ q / np.sqrt(q.shape[2])
        # slip: g_k = g_scores.swapaxes(1, 2) @ k / np.sqrt(q.shape[2])
        g_qkv = np.hstack([self.merge(g_q), self.merge(g_k), self.merge(g_v)])
        self.grad_w_qkv = x.T @ g_qkv
        return g_qkv @ self.w_qkv.T


def check():
    rng = np.random.default_rng(23)

    def init(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(MultiHead(init(4, 12), init(4, 4), 2), init(3, 4))
