"""A factorisation machine for clicks, with a logistic loss on labels of plus and minus one."""

import numpy as np

import gradviz as gv


def objective(w0, w, V, X, y, reg):
    S = X @ V
    pairs = 0.5 * np.sum(S**2 - X**2 @ V**2, axis=1)
    margin = y * (w0 + X @ w + pairs)
    Q = np.mean(np.log(1 + np.exp(-margin))) + reg * np.sum(V**2)
    return Q, (S, margin)


def gradient(V, X, y, reg, cache):
    S, margin = cache
    coef = -y / (1 + np.exp(margin)) / len(y)
    # slip: coef = -y / (1 + np.exp(-margin)) / len(y)
    # slip: coef = -1 / (1 + np.exp(margin)) / len(y)
    grad_V = np.zeros_like(V)
    for j in range(V.shape[0]):
        for f in range(V.shape[1]):
            local = X[:, j] * S[:, f] - V[j, f] * X[:, j] ** 2
            # slip: local = X[:, j] * S[:, f] - V[j, f] * X[:, j]
            grad_V[j, f] = coef @ local
            # slip: grad_V[j, f] = coef.sum() * local.mean()
    grad_V += 2 * reg * V
    # slip: grad_V += reg * V
    return {"w0": coef.sum(), "w": X.T @ coef, "V": grad_V}


def check():
    rng = np.random.default_rng(27)
    X, y = rng.normal(size=(8, 4)), rng.choice([-1, 1], 8)
    return gv.check(
        objective, 0.3, rng.normal(0, 0.5, 4), rng.normal(0, 0.5, (4, 2)), X, y, 0.05, grad=gradient
    )
