"""A GRU cell for one frame, with its weights as attributes."""

import numpy as np

import gradviz as gv


def sigm(a):
    return 1 / (1 + np.exp(-a))


class GRUCell:
    def __init__(self, d, hid, rng):
        self.Wr, self.Wz, self.Wn = (rng.normal(size=(hid, d)) * 0.6 for _ in range(3))
        self.Ur, self.Uz, self.Un = (rng.normal(size=(hid, hid)) * 0.6 for _ in range(3))
        self.dWr, self.dWz, self.dWn = (np.zeros((hid, d)) for _ in range(3))
        self.dUr, self.dUz, self.dUn = (np.zeros((hid, hid)) for _ in range(3))

    def forward(self, x, h):
        self.x, self.h = x, h
        self.r = sigm(self.Wr @ x + self.Ur @ h)
        self.z = sigm(self.Wz @ x + self.Uz @ h)
        self.n = np.tanh(self.Wn @ x + self.r * (self.Un @ h))
        return (1 - self.z) * self.n + self.z * h

    def backward(self, delta):
        dn = delta * (1 - self.z) * (1 - self.n**2)
        # slip: dn = delta * self.z * (1 - self.n**2)
        dz = delta * (self.h - self.n) * self.z * (1 - self.z)
        # slip: dz = delta * (self.n - self.h) * self.z * (1 - self.z)
        dr = dn * (self.Un @ self.h) * self.r * (1 - self.r)
        # slip: dr = (self.Un.T @ dn) * self.h * self.r * (1 - self.r)
        self.dWn += np.outer(dn, self.x)
        self.dUn += np.outer(dn * self.r, self.h)
        # slip: self.dUn += np.outer(dn, self.r * self.h)
        self.dWz += np.outer(dz, self.x)
        self.dUz += np.outer(dz, self.h)
        self.dWr += np.outer(dr, self.x)
        self.dUr += np.outer(dr, self.h)
        dx = dn @ self.Wn + dz @ self.Wz + dr @ self.Wr
        dh = delta * self.z + (dn * self.r) @ self.Un
        # slip: dh = (dn * self.r) @ self.Un
        dh += dz @ self.Uz + dr @ self.Ur
        return dx, dh


def check():
    rng = np.random.default_rng(16)
    return gv.check_layer(GRUCell(3, 4, rng), rng.normal(size=3), rng.normal(size=4))
