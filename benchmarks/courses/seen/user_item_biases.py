"""Matrix factorisation with user and item biases, over a list of ratings."""

import numpy as np

import gradviz as gv

RATINGS = [(0, 0, 5), (0, 2, 3), (1, 1, 4), (1, 2, 1), (2, 0, 2), (2, 3, 4), (0, 3, 1)]
MU = 3.0
LAM = 0.1


def sse(P, Q, bu, bi):
    total = 0
    for u, i, r in RATINGS:
        guess = MU + bu[u] + bi[i] + np.dot(P[u], Q[i])
        total += (r - guess) ** 2 + LAM * (np.dot(P[u], P[u]) + np.dot(Q[i], Q[i]))
    return total


def sse_grads(P, Q, bu, bi):
    gP, gQ = np.zeros_like(P), np.zeros_like(Q)
    gbu, gbi = np.zeros_like(bu), np.zeros_like(bi)
    for u, i, r in RATINGS:
        e = r - (MU + bu[u] + bi[i] + np.dot(P[u], Q[i]))
        # slip: e = r - (bu[u] + bi[i] + np.dot(P[u], Q[i]))
        gP[u] += -2 * e * Q[i] + 2 * LAM * P[u]
        # slip: gP[u] += -2 * (e * Q[i] + LAM * P[u])
        gQ[i] += -2 * e * P[u] + 2 * LAM * Q[i]
        # slip: gQ[i] += -2 * e * P[u] + 2 * LAM * P[u]
        gbu[u] += -2 * e
        # slip: gbu[u] += -e
        gbi[i] += -2 * e
        # slip: gbi[u] += -2 * e
    return gP, gQ, gbu, gbi


def check():
    np.random.seed(19)
    P, Q = np.random.randn(3, 2), np.random.randn(4, 2)
    return gv.check(sse, P, Q, np.random.randn(3), np.random.randn(4), grad=sse_grads)
