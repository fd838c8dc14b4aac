"""Matrix factorisation of episode ratings, with a bias for each episode."""

import numpy as np

import gradviz as gv

RATINGS = [(0, 1, 4.0), (0, 2, 2.0), (1, 0, 5.0), (1, 1, 3.0), (2, 3, 1.0), (2, 1, 4.5)]
MU, LAM = 3.2, 0.1


def sse(P, Q, bias):
    total = 0.0
    for u, i, r in RATINGS:
        total += (r - MU - bias[i] - P[u] @ Q[i]) ** 2
        total += LAM * (P[u] @ P[u] + Q[i] @ Q[i])
    return total


def sse_gradient(P, Q, bias):
    gP, gQ, gb = np.zeros_like(P), np.zeros_like(Q), np.zeros_like(bias)
    for u, i, r in RATINGS:
        e_ui = r - MU - bias[i] - P[u] @ Q[i]
        # slip: e_ui = r - MU + bias[i] - P[u] @ Q[i]
        gP[u] += -2 * e_ui * Q[i] + 2 * LAM * P[u]
        # slip: gP[u] += -2 * (e_ui * Q[i] + LAM * P[u])
        gQ[i] += -2 * e_ui * P[u] + 2 * LAM * Q[i]
        # slip: gQ[i] += -2 * e_ui * Q[i] + 2 * LAM * Q[i]
        # slip: gQ[i] = -2 * e_ui * P[u] + 2 * LAM * Q[i]
        gb[i] -= 2 * e_ui
        # slip: gb[u] -= 2 * e_ui
    return gP, gQ, gb


def check():
    rng = np.random.default_rng(246)
    P, Q = rng.normal(size=(3, 2)), rng.normal(size=(4, 2))
    return gv.check(sse, P, Q, rng.normal(size=4), grad=sse_gradient)
