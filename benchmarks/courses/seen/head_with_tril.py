"""One head of masked self-attention on a batch of sequences."""

import numpy as np

import gradviz as gv


class Head:
    def __init__(self, g, n_embd, head_size):
        self.Wq = g.normal(size=(n_embd, head_size)) * 0.5
        self.Wk = g.normal(size=(n_embd, head_size)) * 0.5
        self.Wv = g.normal(size=(n_embd, head_size)) * 0.5
        self.grads = {}

    def forward(self, x):
        T = x.shape[1]
        q, k, v = x @ self.Wq, x @ self.Wk, x @ self.Wv
        wei = q @ k.transpose(0, 2, 1) * k.shape[-1] ** -0.5
        wei = np.where(np.tril(np.ones((T, T))) == 0, -np.inf, wei)
        wei = np.exp(wei - wei.max(-1, keepdims=True))
        wei = wei / wei.sum(-1, keepdims=True)
        self.saved = x, q, k, v, wei
        return wei @ v

    def backward(self, dout):
        x, q, k, v, wei = self.saved
        # slip: x, q, v, k, wei = self.saved
        B, T, C = x.shape
        dwei = dout @ v.transpose(0, 2, 1)
        dv = wei.transpose(0, 2, 1) @ dout
        # slip: dv = wei @ dout
        datt = wei * (dwei - (dwei * wei).sum(-1, keepdims=True))
        # slip: datt = wei * (1 - wei) * dwei
        datt = datt * k.shape[-1] ** -0.5
        # slip: datt = datt * C**-0.5
        dq = datt @ k
        dk = datt.transpose(0, 2, 1) @ q
        # slip: dk = datt.transpose(0, 2, 1) @ k
        flat = x.reshape(B * T, C)
        self.grads["Wq"] = flat.T @ dq.reshape(B * T, -1)
        self.grads["Wk"] = flat.T @ dk.reshape(B * T, -1)
        self.grads["Wv"] = flat.T @ dv.reshape(B * T, -1)
        dx = dq @ self.Wq.T + dk @ self.Wk.T + dv @ self.Wv.T
        # slip: dx = dv @ self.Wv.T
        return dx


def check():
    g = np.random.default_rng(1337)
    return gv.check_layer(Head(g, 5, 3), g.normal(size=(2, 4, 5)))
