"""A GRU cell on single vectors, with the reset gate applied after the recurrent product."""

import numpy as np

import gradviz as gv


def sigmoid(a):
    return 1 / (1 + np.exp(-a))


class GRUCell:
    def __init__(self, d, n, rng):
        self.Wrx, self.Wzx, self.Wnx = (rng.normal(0, 0.5, (n, d)) for _ in range(3))
        self.Wrh, self.Wzh, self.Wnh = (rng.normal(0, 0.5, (n, n)) for _ in range(3))

    def forward(self, x, h):
        self.x, self.hidden = x, h
        self.r = sigmoid(self.Wrx @ x + self.Wrh @ h)
        self.z = sigmoid(self.Wzx @ x + self.Wzh @ h)
        self.n = np.tanh(self.Wnx @ x + self.r * (self.Wnh @ h))
        return (1 - self.z) * self.n + self.z * h

    def backward(self, delta):
        x, h = self.x, self.hidden
        dn = delta * (1 - self.z) * (1 - self.n**2)
        # slip: dn = delta * self.z * (1 - self.n**2)
        dz = delta * (h - self.n) * self.z * (1 - self.z)
        # slip: dz = delta * (self.n - h) * self.z * (1 - self.z)
        dr = dn * (self.Wnh @ h) * self.r * (1 - self.r)
        # slip: dr = dn * h * self.r * (1 - self.r)
        self.dWnx, self.dWzx, self.dWrx = np.outer(dn, x), np.outer(dz, x), np.outer(dr, x)
        self.dWnh = np.outer(dn * self.r, h)
        # slip: self.dWnh = np.outer(dn, self.r * h)
        self.dWzh = np.outer(dz, h)
        self.dWrh = np.outer(dr, h)
        dx = dn @ self.Wnx + dz @ self.Wzx + dr @ self.Wrx
        dh = delta * self.z + (dn * self.r) @ self.Wnh + dz @ self.Wzh + dr @ self.Wrh
        # slip: dh = (dn * self.r) @ self.Wnh + dz @ self.Wzh + dr @ self.Wrh
        return dx, dh


def check():
    rng = np.random.default_rng(15)
    return gv.check_layer(GRUCell(3, 4, rng), rng.normal(size=3), rng.normal(size=4))
