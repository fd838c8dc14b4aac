"""A GRU that reads a sequence of vectors and returns its last state."""

import numpy as np

import gradviz as gv


def sig(x):
    return 1 / (1 + np.exp(-x))


class MyGRU:
    def __init__(self, n_in, n_hid):
        self.Wz, self.Uz = np.random.randn(n_hid, n_in), np.random.randn(n_hid, n_hid) * 0.5
        self.Wr, self.Ur = np.random.randn(n_hid, n_in), np.random.randn(n_hid, n_hid) * 0.5
        self.Wh, self.Uh = np.random.randn(n_hid, n_in), np.random.randn(n_hid, n_hid) * 0.5

    def forward(self, seq):
        h = np.zeros(len(self.Uz))
        self.history = []
        for x in seq:
            z = sig(self.Wz @ x + self.Uz @ h)
            r = sig(self.Wr @ x + self.Ur @ h)
            h_tilde = np.tanh(self.Wh @ x + self.Uh @ (r * h))
            self.history.append((x, h, z, r, h_tilde))
            h = (1 - z) * h + z * h_tilde
        return h

    def backward(self, d_h):
        self.grads = dict.fromkeys(["Wz", "Uz", "Wr", "Ur", "Wh", "Uh"], 0)
        d_seq = []
        for x, h_old, z, r, h_tilde in self.history[::-1]:
            d_cand = d_h * z * (1 - h_tilde**2)
            d_z = d_h * (h_tilde - h_old) * z * (1 - z)
            # slip: d_z = d_h * (h_old - h_tilde) * z * (1 - z)
            d_rh = self.Uh.T @ d_cand
            # slip: d_rh = self.Uh @ d_cand
            d_r = d_rh * h_old * r * (1 - r)
            self.grads["Wz"] += np.outer(d_z, x)
            self.grads["Uz"] += np.outer(d_z, h_old)
            self.grads["Wr"] += np.outer(d_r, x)
            self.grads["Ur"] += np.outer(d_r, h_old)
            self.grads["Wh"] += np.outer(d_cand, x)
            self.grads["Uh"] += np.outer(d_cand, r * h_old)
            # slip: self.grads["Uh"] += np.outer(d_cand, h_old)
            d_seq.append(self.Wz.T @ d_z + self.Wr.T @ d_r + self.Wh.T @ d_cand)
            d_h = d_h * (1 - z) + d_rh * r + self.Uz.T @ d_z + self.Ur.T @ d_r
            # slip: d_h = d_h * (1 - z) + d_rh + self.Uz.T @ d_z + self.Ur.T @ d_r
        return np.array(d_seq[::-1])
        # slip: return np.array(d_seq)


def check():
    np.random.seed(17)
    return gv.check_layer(MyGRU(2, 3), np.random.randn(4, 2))
