"""GRU over speech frames, with a cell class and a layer that unrolls it."""

import numpy as np

import gradviz as gv


def sig(v):
    return 1 / (1 + np.exp(-v))


class Cell:
    def __init__(self, n_in, n_hid, rng):
        self.Wx = 0.5 * rng.normal(size=(3 * n_hid, n_in))
        self.Wh = 0.5 * rng.normal(size=(3 * n_hid, n_hid))
        self.bh = 0.2 * rng.normal(size=3 * n_hid)
        self.dWx, self.dWh = np.zeros_like(self.Wx), np.zeros_like(self.Wh)
        self.dbh = np.zeros_like(self.bh)

    def step(self, x, h):
        xr, xz, xn = np.split(self.Wx @ x, 3)
        hr, hz, hn = np.split(self.Wh @ h + self.bh, 3)
        r, z = sig(xr + hr), sig(xz + hz)
        n = np.tanh(xn + r * hn)
        return (1 - z) * n + z * h, (x, h, r, z, n, hn)

    def step_back(self, delta, saved):
        x, h, r, z, n, hn = saved
        dn = delta * (1 - z) * (1 - n**2)
        dz = delta * (h - n) * z * (1 - z)
        # slip: dz = delta * (n - h) * z * (1 - z)
        dr = dn * hn * r * (1 - r)
        # slip: dr = dn * h * r * (1 - r)
        from_x = np.concatenate([dr, dz, dn])
        from_h = np.concatenate([dr, dz, dn * r])
        # slip: from_h = np.concatenate([dr, dz, dn])
        self.dWx += np.outer(from_x, x)
        self.dWh += np.outer(from_h, h)
        self.dbh += from_h
        # slip: self.dbh += from_x
        return self.Wx.T @ from_x, self.Wh.T @ from_h + delta * z
        # slip: return self.Wx.T @ from_x, self.Wh.T @ from_h


class GRU:
    def __init__(self, n_in, n_hid, rng):
        self.cell, self.n_hid = Cell(n_in, n_hid, rng), n_hid

    def forward(self, frames):
        h, outputs, self.history = np.zeros(self.n_hid), [], []
        for frame in frames:
            h, saved = self.cell.step(frame, h)
            outputs.append(h)
            self.history.append(saved)
        return np.stack(outputs)

    def backward(self, dLdH):
        dh, dframes = np.zeros(self.n_hid), []
        for t in reversed(range(len(dLdH))):
            dx, dh = self.cell.step_back(dLdH[t] + dh, self.history[t])
            dframes.append(dx)
        return np.stack(dframes[::-1])


def check():
    rng = np.random.default_rng(16)
    return gv.check_layer(GRU(4, 3, rng), rng.normal(size=(5, 4)))
