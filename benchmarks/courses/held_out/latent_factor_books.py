"""Matrix factorisation on observed ratings, in a loop (after Stanford CS246)."""

import numpy as np

import gradviz as gv

RATINGS = [(0, 0, 5), (0, 2, 3), (1, 1, 4), (1, 2, 1), (2, 0, 2), (2, 3, 4), (3, 1, 5)]


def objective(P, Q, item_bias, lam):
    total = lam * (np.sum(P**2) + np.sum(Q**2))
    for u, i, r in RATINGS:
        total += (r - item_bias[i] - P[u] @ Q[i]) ** 2
    return total


def objective_grad(P, Q, item_bias, lam):
    grad_P = 2 * lam * P
    grad_Q = 2 * lam * Q
    # slip: grad_Q = 2 * lam * P
    grad_bias = np.zeros_like(item_bias)
    for u, i, r in RATINGS:
        eps = 2 * (r - item_bias[i] - P[u] @ Q[i])
        # slip: eps = 2 * (r - P[u] @ Q[i])
        grad_P[u] -= eps * Q[i]
        # slip: grad_P[u] += eps * Q[i]
        grad_Q[i] -= eps * P[u]
        # slip: grad_Q[i] -= eps * grad_P[u]
        grad_bias[i] -= eps
        # slip: grad_bias[u] -= eps
    return {"P": grad_P, "Q": grad_Q, "item_bias": grad_bias}


def check():
    rng = np.random.default_rng(25)
    return gv.check(
        objective,
        rng.normal(size=(4, 2)),
        rng.normal(size=(4, 2)),
        3 + rng.normal(size=4),
        0.1,
        grad=objective_grad,
    )
