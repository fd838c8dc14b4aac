"""A GRU encoder for batches of tweets, which returns its last state."""

import numpy as np

import gradviz as gv


def sig(a):
    return 1 / (1 + np.exp(-a))


class GRUEncoder:
    def __init__(self, n_in, n_hid, rng):
        self.n_hid = n_hid
        self.Wz = rng.normal(0, 0.6, (n_hid + n_in, n_hid))
        self.Wr = rng.normal(0, 0.6, (n_hid + n_in, n_hid))
        self.Wc = rng.normal(0, 0.6, (n_hid + n_in, n_hid))

    def forward(self, seq):
        h = np.zeros((seq.shape[1], self.n_hid))
        self.history = []
        for x in seq:
            hx = np.hstack([h, x])
            update, reset = sig(hx @ self.Wz), sig(hx @ self.Wr)
            rhx = np.hstack([reset * h, x])
            cand = np.tanh(rhx @ self.Wc)
            self.history.append((h, hx, rhx, update, reset, cand))
            h = (1 - update) * h + update * cand
        return h

    def backward(self, dh):
        H = self.n_hid
        self.grad_Wz = np.zeros_like(self.Wz)
        self.grad_Wr = np.zeros_like(self.Wr)
        self.grad_Wc = np.zeros_like(self.Wc)
        dseq = []
        for h_old, hx, rhx, update, reset, cand in reversed(self.history):
            dcand = dh * update * (1 - cand**2)
            dupdate = dh * (cand - h_old) * update * (1 - update)
            # slip: dupdate = dh * cand * update * (1 - update)
            drhx = dcand @ self.Wc.T
            dreset = drhx[:, :H] * h_old * reset * (1 - reset)
            # slip: dreset = drhx[:, :H] * rhx[:, :H] * reset * (1 - reset)
            self.grad_Wc += rhx.T @ dcand
            # slip: self.grad_Wc += hx.T @ dcand
            self.grad_Wz += hx.T @ dupdate
            self.grad_Wr += hx.T @ dreset
            dhx = dupdate @ self.Wz.T + dreset @ self.Wr.T
            dseq.insert(0, dhx[:, H:] + drhx[:, H:])
            # slip: dseq.append(dhx[:, H:] + drhx[:, H:])
            dh = dh * (1 - update) + drhx[:, :H] * reset + dhx[:, :H]
            # slip: dh = dh * (1 - update) + drhx[:, :H] + dhx[:, :H]
        return np.array(dseq)


def check():
    rng = np.random.default_rng(10)
    return gv.check_layer(GRUEncoder(2, 3, rng), rng.normal(size=(4, 2, 2)))
