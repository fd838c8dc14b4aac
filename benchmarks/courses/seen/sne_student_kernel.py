"""The t-SNE cost of a two-dimensional map, and its gradient."""

import numpy as np

import gradviz as gv


def squared_distances(Y):
    return ((Y[:, None, :] - Y[None, :, :]) ** 2).sum(axis=2)


def kl_cost(Y, P):
    n = len(Y)
    off = ~np.eye(n, dtype=bool)
    kernel = off / (1 + squared_distances(Y))
    Q = kernel / kernel.sum()
    C = np.sum(P[off] * np.log(P[off] / Q[off]))

    force = (P - Q) * kernel
    # slip: force = P - Q
    # slip: force = (P - Q) * Q
    dY = np.zeros_like(Y)
    for i in range(n):
        for j in range(n):
            # slip: for j in range(i + 1, n):
            offset = Y[i] - Y[j]
            # slip: offset = Y[j] - Y[i]
            dY[i] += 4 * force[i, j] * offset
            # slip: dY[i] += 2 * force[i, j] * offset
    return C, dY


def check():
    rng = np.random.default_rng(24)
    P = np.exp(-squared_distances(rng.normal(size=(6, 4))) / 4)
    np.fill_diagonal(P, 0)
    P /= P.sum()
    return gv.check(lambda Y: kl_cost(Y, P), rng.normal(size=(6, 2)), grad=True)
