"""An LSTM over a time-major batch, with its parameters and gradients in dicts."""

import numpy as np

import gradviz as gv


def sigmoid(a):
    return 1 / (1 + np.exp(-a))


class TimeLSTM:
    def __init__(self, D, n, rng):
        self.params = {"W": rng.normal(0, 0.5, (D + n, 4 * n)), "b": rng.normal(0, 0.5, 4 * n)}
        self.grads = {k: np.zeros_like(v) for k, v in self.params.items()}
        self.n = n

    def forward(self, xs):
        h = c = np.zeros((xs.shape[1], self.n))
        self.memo, hs = [], []
        for x in xs:
            v = np.concatenate([x, h], axis=1)
            f, g, i, o = np.split(v @ self.params["W"] + self.params["b"], 4, axis=1)
            f, g, i, o = sigmoid(f), np.tanh(g), sigmoid(i), sigmoid(o)
            c_old, c = c, f * c + g * i
            h = o * np.tanh(c)
            self.memo.append((v, f, g, i, o, c_old, np.tanh(c)))
            hs.append(h)
        return np.stack(hs)

    def backward(self, dhs):
        dh_next, dc_next, dxs = 0, 0, []
        for t in reversed(range(len(dhs))):
            v, f, g, i, o, c_old, tanh_c = self.memo[t]
            dh = dhs[t] + dh_next
            dc = dc_next + dh * o * (1 - tanh_c**2)
            # slip: dc = (dc_next + dh * o) * (1 - tanh_c**2)
            df = dc * c_old * f * (1 - f)
            dg = dc * i * (1 - g**2)
            # slip: dg = dc * i * g * (1 - g)
            di = dc * g * i * (1 - i)
            do = dh * tanh_c * o * (1 - o)
            # slip: do = dhs[t] * tanh_c * o * (1 - o)
            dA = np.hstack((df, dg, di, do))
            self.grads["W"] += v.T @ dA
            self.grads["b"] += dA.sum(axis=0)
            dv = dA @ self.params["W"].T
            dxs.insert(0, dv[:, : -self.n])
            # slip: dxs.append(dv[:, : -self.n])
            dh_next = dv[:, -self.n :]
            dc_next = dc * f
            # slip: dc_next = dc
        return np.stack(dxs)


def check():
    rng = np.random.default_rng(18)
    return gv.check_layer(TimeLSTM(2, 3, rng), rng.normal(size=(4, 2, 2)))
