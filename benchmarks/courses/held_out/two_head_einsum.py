"""Multi-head attention written with einsum, with a residual connection."""

import numpy as np

import gradviz as gv


class MultiHead:
    def __init__(self, d_model, n_heads, rng):
        self.n_heads = n_heads
        self.w_qkv = rng.normal(0, 0.5, (d_model, 3 * d_model))
        self.w_out = rng.normal(0, 0.5, (d_model, d_model))
        self.w_qkv_grad = np.zeros_like(self.w_qkv)
        self.w_out_grad = np.zeros_like(self.w_out)

    def split(self, t):
        return t.reshape(len(t), self.n_heads, -1).transpose(1, 0, 2)

    def merge(self, t):
        return t.transpose(1, 0, 2).reshape(t.shape[1], -1)

    def forward(self, x):
        q, k, v = (self.split(t) for t in np.split(x @ self.w_qkv, 3, axis=1))
        e = np.exp(np.einsum("hid,hjd->hij", q, k) * q.shape[-1] ** -0.5)
        att = e / e.sum(-1, keepdims=True)
        ctx = self.merge(np.einsum("hij,hjd->hid", att, v))
        self.saved = x, q, k, v, att, ctx
        return x + ctx @ self.w_out

    def backward(self, g):
        x, q, k, v, att, ctx = self.saved
        self.w_out_grad = ctx.T @ g
        # slip: self.w_out_grad = x.T @ g
        g_ctx = self.split(g @ self.w_out.T)
        # slip: g_ctx = (g @ self.w_out.T).reshape(v.shape)
        g_att = np.einsum("hid,hjd->hij", g_ctx, v)
        g_v = np.einsum("hij,hid->hjd", att, g_ctx)
        g_s = att * (g_att - (g_att * att).sum(-1, keepdims=True))
        g_s = g_s * q.shape[-1] ** -0.5
        # slip: g_s = g_s * q.shape[-1] ** 0.5
        g_q = np.einsum("hij,hjd->hid", g_s, k)
        # slip: g_q = np.einsum("hij,hid->hid", g_s, k)
        g_k = np.einsum("hij,hid->hjd", g_s, q)
        g_qkv = np.hstack([self.merge(g_q), self.merge(g_k), self.merge(g_v)])
        self.w_qkv_grad = x.T @ g_qkv
        return g + g_qkv @ self.w_qkv.T
        # slip: return g_qkv @ self.w_qkv.T


def check():
    rng = np.random.default_rng(24)
    return gv.check_layer(MultiHead(4, 2, rng), rng.normal(size=(3, 4)))
