"""Layer norm and tanh, differentiated with one Jacobian for each column."""

import numpy as np

import gradviz as gv


class NormTanh:
    def __init__(self, g, b):
        self.params = {"g": g, "b": b}
        self.grads = {"g": np.zeros_like(g), "b": np.zeros_like(b)}

    def forward(self, A):
        self.sigma = np.sqrt(A.var(axis=0) + 1e-6)
        self.U = (A - A.mean(axis=0)) / self.sigma
        self.H = np.tanh(self.params["g"][:, None] * self.U + self.params["b"][:, None])
        return self.H

    def backward(self, dH):
        d, n = dH.shape
        dS = dH * (1 - self.H**2)
        # slip: dS = dH * (1 - np.tanh(self.U) ** 2)
        self.grads["b"] = dS.sum(axis=1)
        # slip: self.grads["b"] = dH.sum(axis=1)
        self.grads["g"] = (dS * self.U).sum(axis=1)
        dA = np.zeros((d, n))
        for i in range(n):
            u = self.U[:, i]
            J = (np.eye(d) - 1 / d - np.outer(u, u) / d) / self.sigma[i]
            # slip: J = (np.eye(d) - 1 / d - np.dot(u, u) / d) / self.sigma[i]
            # slip: J = (np.eye(d) - 1 / n - np.outer(u, u) / n) / self.sigma[i]
            dA[:, i] = J @ (self.params["g"] * dS[:, i])
            # slip: dA[:, i] = self.params["g"] * (J @ dS[:, i])
        return dA


def check():
    rng = np.random.default_rng(9)

    def randn(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(NormTanh(1 + randn(5), randn(5)), randn(5, 3))
