"""Two-layer tanh regression with weight decay, examples in rows (after CS229)."""

import numpy as np

import gradviz as gv


def cost_and_grads(W1, b1, W2, b2, X, y, lam):
    n = X.shape[0]
    hidden = np.tanh(X @ W1 + b1)
    pred = hidden @ W2 + b2
    cost = np.mean((pred - y) ** 2) + lam * (np.sum(W1**2) + np.sum(W2**2))

    d_pred = 2 * (pred - y) / n
    # slip: d_pred = 2 * (y - pred) / n
    dW2 = hidden.T @ d_pred + 2 * lam * W2
    # slip: dW2 = hidden.T @ d_pred + lam * W2
    db2 = d_pred.sum(axis=0)
    d_hidden = d_pred @ W2.T
    d_pre = d_hidden * (1 - hidden**2)
    # slip: d_pre = d_hidden * hidden * (1 - hidden)
    dW1 = X.T @ d_pre + 2 * lam * W1
    # slip: dW1 = X.T @ d_hidden + 2 * lam * W1
    db1 = d_pre.sum(axis=0)
    # slip: db1 = d_pre.mean(axis=0)
    return cost, {"W1": dW1, "b1": db1, "W2": dW2, "b2": db2}


def check():
    rng = np.random.default_rng(3)
    X, y = rng.normal(size=(8, 4)), rng.normal(size=(8, 1))
    W1, b1 = 0.5 * rng.normal(size=(4, 5)), 0.1 * rng.normal(size=5)
    W2, b2 = 0.5 * rng.normal(size=(5, 1)), 0.1 * rng.normal(size=1)
    return gv.check(cost_and_grads, W1, b1, W2, b2, X, y, 0.05, grad=True)
