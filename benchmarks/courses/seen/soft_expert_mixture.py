"""Mixture of experts with a tempered softmax router, from expert objects."""

import numpy as np

import gradviz as gv


class Expert:
    def __init__(self, d, width, rng):
        self.A = 0.6 * rng.normal(size=(d, width))
        self.B = 0.6 * rng.normal(size=(width, d))

    def forward(self, x):
        self.x, self.h = x, np.tanh(x @ self.A)
        return self.h @ self.B

    def backward(self, dy):
        self.dB = self.h.T @ dy
        dpre = (dy @ self.B.T) * (1 - self.h**2)
        # slip: dpre = (dy @ self.A) * (1 - self.h**2)
        self.dA = self.x.T @ dpre
        return dpre @ self.A.T


class Router:
    def __init__(self, d, count, rng, temperature=0.7):
        self.R = 0.6 * rng.normal(size=(d, count))
        self.temperature = temperature

    def forward(self, x):
        e = np.exp(x @ self.R / self.temperature)
        self.x, self.p = x, e / e.sum(axis=1, keepdims=True)
        return self.p

    def backward(self, dp):
        dlogit = np.zeros_like(dp)
        for n, row in enumerate(self.p):
            jac = np.diag(row) - np.outer(row, row)
            # slip: jac = np.diag(row) - np.dot(row, row)
            dlogit[n] = jac @ dp[n] / self.temperature
            # slip: dlogit[n] = jac @ dp[n] * self.temperature
        self.dR = self.x.T @ dlogit
        return dlogit @ self.R.T


class Mixture:
    def __init__(self, d, count, rng):
        self.router = Router(d, count, rng)
        self.experts = [Expert(d, 4, rng) for _ in range(count)]

    def forward(self, x):
        self.gates = self.router.forward(x)
        self.outs = [expert.forward(x) for expert in self.experts]
        return sum(self.gates[:, [k]] * out for k, out in enumerate(self.outs))

    def backward(self, dy):
        dx, dgates = np.zeros_like(dy), np.zeros_like(self.gates)
        for k, expert in enumerate(self.experts):
            dgates[:, k] = np.sum(dy * self.outs[k], axis=1)
            # slip: dgates[:, k] = np.sum(dy * self.outs[-1], axis=1)
            dx += expert.backward(dy * self.gates[:, [k]])
            # slip: dx += expert.backward(dy) * self.gates[:, [k]]
        return dx + self.router.backward(dgates)


def check():
    rng = np.random.default_rng(25)
    return gv.check_layer(Mixture(3, 3, rng), rng.normal(size=(5, 3)))
