"""Linear and softplus modules on column vectors, in the manner of MIT 6.036."""

import numpy as np

import gradviz as gv


class Linear:
    def __init__(self, W, W0):
        self.W, self.W0 = W, W0

    def forward(self, A):
        self.A = A
        return self.W.T @ A + self.W0

    def backward(self, dLdZ):
        self.dLdW = self.A @ dLdZ.T
        self.dLdW0 = dLdZ.sum(axis=1, keepdims=True)
        # slip: self.dLdW0 = dLdZ.mean(axis=1, keepdims=True)
        return self.W @ dLdZ
        # slip: return self.dLdW @ dLdZ


class Softplus:
    def forward(self, Z):
        self.Z = Z
        self.A = np.log(1 + np.exp(Z))
        return self.A

    def backward(self, dLdA):
        return dLdA / (1 + np.exp(-self.Z))
        # slip: return dLdA / (1 + np.exp(self.Z))
        # slip: return dLdA / (1 + np.exp(-self.A))


def objective(W1, b1, W2, b2, X, Y):
    modules = [Linear(W1, b1), Softplus(), Linear(W2, b2), Softplus()]
    out = X
    for module in modules:
        out = module.forward(out)
    loss = np.sum((out - Y) ** 2)
    delta = 2 * (out - Y)
    # slip: delta = 2 * (Y - out)
    for module in modules[::-1]:
        delta = module.backward(delta)
    first, last = modules[0], modules[2]
    return loss, {"W1": first.dLdW, "b1": first.dLdW0, "W2": last.dLdW, "b2": last.dLdW0}


def check():
    rng = np.random.default_rng(4)

    def draw(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check(
        objective, draw(3, 4), draw(4, 1), draw(4, 2), draw(2, 1), draw(3, 5), draw(2, 5), grad=True
    )
