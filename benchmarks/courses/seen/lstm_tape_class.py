"""An LSTM class over a sequence of vectors, with a list of saved steps."""

import numpy as np

import gradviz as gv


def logistic(v):
    return 1.0 / (1.0 + np.exp(-v))


class LSTM:
    def __init__(self, n_in, n_hid, rng):
        self.n_hid = n_hid
        self.params = {
            "W": rng.normal(0, 0.5, (4 * n_hid, n_in)),
            "R": rng.normal(0, 0.5, (4 * n_hid, n_hid)),
            "b": np.zeros(4 * n_hid),
        }
        self.grads = {k: np.zeros_like(v) for k, v in self.params.items()}

    def forward(self, xs):
        H = self.n_hid
        h, c = np.zeros(H), np.zeros(H)
        self.tape, outs = [], []
        for x in xs:
            z = self.params["W"] @ x + self.params["R"] @ h + self.params["b"]
            i, f, o = logistic(z[:H]), logistic(z[H : 2 * H]), logistic(z[2 * H : 3 * H])
            g = np.tanh(z[3 * H :])
            c_new = f * c + i * g
            self.tape.append((x, h, c, i, f, o, g, np.tanh(c_new)))
            h, c = o * np.tanh(c_new), c_new
            outs.append(h)
        return np.array(outs)

    def backward(self, douts):
        dh_rec, dc_rec = np.zeros(self.n_hid), np.zeros(self.n_hid)
        dxs = []
        for t in reversed(range(len(douts))):
            x, h_old, c_old, i, f, o, g, tc = self.tape[t]
            dh = douts[t] + dh_rec
            dc = dh * o * (1 - tc * tc) + dc_rec
            # slip: dc = dh * o * (1 - tc * tc)
            di = dc * g * i * (1 - i)
            df = dc * c_old * f * (1 - f)
            do = dh * tc * o * (1 - o)
            # slip: do = dc * tc * o * (1 - o)
            dg = dc * i * (1 - g * g)
            dz = np.concatenate([di, df, do, dg])
            # slip: dz = np.concatenate([di, df, dg, do])
            self.grads["W"] += np.outer(dz, x)
            self.grads["R"] += np.outer(dz, h_old)
            self.grads["b"] += dz
            dh_rec = self.params["R"].T @ dz
            dc_rec = f * dc
            # slip: dc_rec = dc
            dxs.append(self.params["W"].T @ dz)
        return np.array(dxs[::-1])
        # slip: return np.array(dxs)


def check():
    rng = np.random.default_rng(14)
    return gv.check_layer(LSTM(2, 3, rng), rng.normal(size=(4, 2)))
