"""A highway layer whose gate mixes a transform with the input (after CS224n)."""

import numpy as np

import gradviz as gv


class Highway:
    def __init__(self, dim, rng):
        self.W_proj = 0.5 * rng.normal(size=(dim, dim))
        self.b_proj = 0.1 * rng.normal(size=dim)
        self.W_gate = 0.5 * rng.normal(size=(dim, dim))
        self.b_gate = rng.normal(size=dim) - 1

    def forward(self, x):
        self.x = x
        self.proj = np.maximum(x @ self.W_proj + self.b_proj, 0)
        self.gate = 1 / (1 + np.exp(-(x @ self.W_gate + self.b_gate)))
        return self.gate * self.proj + (1 - self.gate) * x

    def backward(self, grad):
        g_proj = grad * self.gate * (self.proj > 0)
        # slip: g_proj = grad * self.gate * (grad > 0)
        g_gate = grad * (self.proj - self.x)
        # slip: g_gate = grad * self.proj
        g_logit = g_gate * self.gate * (1 - self.gate)
        self.grad_W_proj = self.x.T @ g_proj
        # slip: self.grad_W_proj = g_proj.T @ self.x
        self.grad_b_proj = g_proj.sum(0)
        self.grad_W_gate = self.x.T @ g_logit
        self.grad_b_gate = g_logit.sum(0)
        # slip: self.grad_b_gate = g_gate.sum(0)
        g_x = grad * (1 - self.gate)
        g_x += g_proj @ self.W_proj.T
        g_x += g_logit @ self.W_gate.T
        # slip: g_x += g_logit @ self.W_gate
        return g_x


def check():
    rng = np.random.default_rng(6)
    return gv.check_layer(Highway(4, rng), rng.normal(size=(5, 4)))
