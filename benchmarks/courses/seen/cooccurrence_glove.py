"""The GloVe weighted least-squares objective on a small table of counts."""

import numpy as np

import gradviz as gv


class GloVe:
    def __init__(self, counts, x_max=10):
        self.log_counts = np.log(counts)
        self.weight = np.minimum(1, (counts / x_max) ** 0.75)

    def cost(self, W, W_tilde, b, b_tilde):
        self.err = W @ W_tilde.T + b[:, None] + b_tilde[None, :] - self.log_counts
        return np.sum(self.weight * self.err**2)

    def gradients(self, W, W_tilde):
        g = 2 * self.weight * self.err
        # slip: g = 2 * self.weight**2 * self.err
        # slip: g = 2 * self.weight @ self.err
        dW = g @ W_tilde
        # slip: dW = g @ W
        dW_tilde = g.T @ W
        # slip: dW_tilde = g @ W
        db = g.sum(axis=1)
        db_tilde = g.sum(axis=0)
        # slip: db_tilde = g.sum(axis=1)
        return dW, dW_tilde, db, db_tilde


def check():
    rng = np.random.default_rng(26)
    model = GloVe(rng.integers(1, 15, size=(5, 5)))
    W, W_tilde = 0.5 * rng.normal(size=(2, 5, 3))
    b, b_tilde = 0.1 * rng.normal(size=(2, 5))
    return gv.check(model.cost, W, W_tilde, b, b_tilde, grad=model.gradients)
