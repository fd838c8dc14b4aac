"""Residual block built from linear, batch norm and ELU modules."""

import numpy as np

import gradviz as gv


class Linear:
    def __init__(self, n, rng):
        self.W = 0.5 * rng.normal(size=(n, n))

    def forward(self, x):
        self.x = x
        return x @ self.W.T

    def backward(self, g):
        self.dW = g.T @ self.x
        # slip: self.dW = self.x.T @ g
        return g @ self.W


class BatchNorm:
    def __init__(self, n, rng):
        self.gamma = rng.uniform(0.5, 1.5, n)
        self.beta = 0.2 * rng.normal(size=n)

    def forward(self, x):
        self.std = np.sqrt(x.var(axis=0) + 1e-5)
        self.xhat = (x - x.mean(axis=0)) / self.std
        return self.gamma * self.xhat + self.beta

    def backward(self, g):
        self.dgamma = (g * self.xhat).sum(axis=0)
        self.dbeta = g.sum(axis=0)
        gh = g * self.gamma
        along = self.xhat * (gh * self.xhat).mean(axis=0)
        # slip: along = self.xhat * (g * self.xhat).mean(axis=0)
        return (gh - gh.mean(axis=0) - along) / self.std
        # slip: return (gh - gh.mean() - along) / self.std


class ELU:
    def forward(self, x):
        self.y = np.where(x > 0, x, np.exp(x) - 1)
        return self.y

    def backward(self, g):
        return g * np.where(self.y > 0, 1, self.y + 1)
        # slip: return g * np.where(self.y > 0, 1, np.exp(self.y))


class Block:
    def __init__(self, n, rng):
        self.body = [Linear(n, rng), BatchNorm(n, rng), ELU(), Linear(n, rng)]
        self.act = ELU()

    def forward(self, x):
        h = x
        for module in self.body:
            h = module.forward(h)
        return self.act.forward(h + x)

    def backward(self, grad_out):
        grad_sum = self.act.backward(grad_out)
        g = grad_sum
        for module in reversed(self.body):
            g = module.backward(g)
        return g + grad_sum
        # slip: return g + grad_out


def check():
    rng = np.random.default_rng(7)
    return gv.check_layer(Block(4, rng), rng.normal(size=(6, 4)))
