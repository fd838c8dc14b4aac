"""A tanh network with bias nodes and a loop over layers, after Learning From Data."""

import numpy as np

import gradviz as gv


def in_sample_error(W1, W2, W3, data, targets):
    W = [W1, W2, W3]
    G = [np.zeros_like(w) for w in W]
    N = len(data)
    E_in = 0.0
    for n in range(N):
        x = [np.concatenate([np.ones(1), data[n]])]
        for w in W:
            x.append(np.concatenate([np.ones(1), np.tanh(w.T @ x[-1])]))
        h = x[-1][1:]
        E_in = E_in + np.sum((h - targets[n]) ** 2) / N
        delta = 2 * (h - targets[n]) * (1 - h**2)
        # slip: delta = 2 * (h - targets[n])
        for k in range(2, -1, -1):
            # slip: for k in range(2, 0, -1):
            G[k] += np.outer(x[k], delta) / N
            # slip: G[k] = np.outer(x[k], delta) / N
            slope = 1 - x[k][1:] ** 2
            # slip: slope = 1 - np.tanh(x[k][1:]) ** 2
            delta = slope * (W[k] @ delta)[1:]
            # slip: delta = slope * (W[k] @ delta)[:-1]
    return E_in, {"W1": G[0], "W2": G[1], "W3": G[2]}


def check():
    rng = np.random.default_rng(3)

    def init(*shape):
        return 0.7 * rng.standard_normal(shape)

    data, targets = init(4, 2), np.array([1, -1, -1, 1])
    return gv.check(in_sample_error, init(3, 4), init(5, 3), init(4, 1), data, targets, grad=True)
