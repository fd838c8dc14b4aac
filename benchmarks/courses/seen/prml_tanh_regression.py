"""Two-layer regression network in Bishop's notation, one pattern at a time."""

import numpy as np

import gradviz as gv


def error_and_gradient(w1, w2, inputs, targets):
    E = 0.0
    dw1 = np.zeros_like(w1)
    dw2 = np.zeros_like(w2)
    for x, t in zip(inputs, targets, strict=True):
        a = w1 @ x
        z = np.tanh(a)
        y = w2 @ z
        E += 0.5 * np.sum((y - t) ** 2)
        delta_k = y - t
        # slip: delta_k = t - y
        delta_j = np.zeros(len(z))
        for j in range(len(z)):
            # slip: for j in range(1, len(z)):
            delta_j[j] = (1 - z[j] ** 2) * np.dot(w2[:, j], delta_k)
            # slip: delta_j[j] = (1 - a[j] ** 2) * np.dot(w2[:, j], delta_k)
        dw2 += np.outer(delta_k, z)
        # slip: dw2 += np.outer(delta_k, a)
        dw1 += np.outer(delta_j, x)
        # slip: dw1 = np.outer(delta_j, x)
    return E, {"w1": dw1, "w2": dw2}


def check():
    rng = np.random.default_rng(2)
    w1, w2 = rng.normal(size=(4, 3)), rng.normal(size=(2, 4))
    return gv.check(
        error_and_gradient, w1, w2, rng.normal(size=(5, 3)), rng.normal(size=(5, 2)), grad=True
    )
