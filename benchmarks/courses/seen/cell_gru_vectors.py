"""A GRU cell on single vectors, with a matrix for each gate and input."""

import numpy as np

import gradviz as gv


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


class GRUCell:
    def __init__(self, d, h, rng):
        self.Wrx, self.Wzx, self.Wnx = (0.6 * rng.normal(size=(h, d)) for _ in range(3))
        self.Wrh, self.Wzh, self.Wnh = (0.6 * rng.normal(size=(h, h)) for _ in range(3))
        self.bnx, self.bnh = rng.normal(size=h), rng.normal(size=h)

    def forward(self, x, h_prev_t):
        self.x, self.hidden = x, h_prev_t
        self.r = sigmoid(self.Wrx @ x + self.Wrh @ h_prev_t)
        self.z = sigmoid(self.Wzx @ x + self.Wzh @ h_prev_t)
        self.n = np.tanh(self.Wnx @ x + self.bnx + self.r * (self.Wnh @ h_prev_t + self.bnh))
        return (1 - self.z) * self.n + self.z * h_prev_t

    def backward(self, delta):
        dn = delta * (1 - self.z)
        dz = delta * (self.hidden - self.n)
        # slip: dz = delta * (self.n - self.hidden)
        dn_pre = dn * (1 - self.n**2)
        self.dWnx = np.outer(dn_pre, self.x)
        self.dbnx = dn_pre
        self.dWnh = np.outer(dn_pre * self.r, self.hidden)
        # slip: self.dWnh = np.outer(dn_pre, self.r * self.hidden)
        self.dbnh = dn_pre * self.r
        # slip: self.dbnh = dn_pre
        dr = dn_pre * (self.Wnh @ self.hidden + self.bnh)
        # slip: dr = dn_pre * (self.Wnh @ self.hidden)
        dz_pre = dz * self.z * (1 - self.z)
        dr_pre = dr * self.r * (1 - self.r)
        self.dWzx = np.outer(dz_pre, self.x)
        self.dWzh = np.outer(dz_pre, self.hidden)
        self.dWrx = np.outer(dr_pre, self.x)
        self.dWrh = np.outer(dr_pre, self.hidden)
        dx = dn_pre @ self.Wnx + dz_pre @ self.Wzx + dr_pre @ self.Wrx
        dh_prev_t = delta * self.z + (dn_pre * self.r) @ self.Wnh
        dh_prev_t += dz_pre @ self.Wzh + dr_pre @ self.Wrh
        # slip: dh_prev_t += dz @ self.Wzh + dr @ self.Wrh
        return dx, dh_prev_t


def check():
    rng = np.random.default_rng(10)
    return gv.check_layer(GRUCell(3, 4, rng), rng.normal(size=3), rng.normal(size=4))
