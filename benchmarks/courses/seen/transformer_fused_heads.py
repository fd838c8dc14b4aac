"""Causal multi-head self-attention with one fused QKV projection."""

import numpy as np

import gradviz as gv


class MHA:
    def __init__(self, d, nh, rng):
        self.nh = nh
        self.params = {"Wi": rng.normal(0, 0.5, (d, 3 * d)), "Wo": rng.normal(0, 0.5, (d, d))}
        self.grads = {}

    def _split(self, a):
        return a.reshape(len(a), self.nh, -1).swapaxes(0, 1)

    def forward(self, x):
        q, k, v = map(self._split, np.split(x @ self.params["Wi"], 3, -1))
        e = np.exp(q @ k.swapaxes(1, 2) * q.shape[-1] ** -0.5) * np.tri(len(x))
        p = e / e.sum(-1, keepdims=True)
        o = (p @ v).swapaxes(0, 1).reshape(x.shape)
        self._saved = x, q, k, v, p, o
        return o @ self.params["Wo"]

    def backward(self, dy):
        x, q, k, v, p, o = self._saved
        self.grads["Wo"] = o.T @ dy
        # slip: self.grads["Wo"] = dy.T @ o
        do = self._split(dy @ self.params["Wo"].T)
        dp, dv = do @ v.swapaxes(1, 2), p.swapaxes(1, 2) @ do
        ds = p * (dp - (dp * p).sum(-1, keepdims=True))
        # slip: ds = p * (dp - (dp * p).sum(1, keepdims=True))
        ds *= q.shape[-1] ** -0.5
        # slip: ds *= x.shape[-1] ** -0.5
        dq, dk = ds @ k, ds.swapaxes(1, 2) @ q
        # slip: dq, dk = ds @ k, ds @ q
        du = np.hstack([g.swapaxes(0, 1).reshape(x.shape) for g in (dq, dk, dv)])
        # slip: du = np.hstack([g.reshape(x.shape) for g in (dq, dk, dv)])
        self.grads["Wi"] = x.T @ du
        return du @ self.params["Wi"].T


def check():
    rng = np.random.default_rng(16)
    return gv.check_layer(MHA(4, 2, rng), rng.normal(size=(5, 4)))
