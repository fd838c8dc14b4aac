"""Matrix factorisation with item biases over a list of observed ratings."""

import numpy as np

import gradviz as gv

RATINGS = [(0, 0, 4.0), (0, 2, 1.0), (1, 1, 3.0), (1, 2, 5.0), (2, 0, 2.0), (3, 1, 4.0)]
MU, LAM = 3.0, 0.2


def predict(P, Q, bias, user, song):
    return MU + bias[song] + P[user] @ Q[song]


def objective(P, Q, bias):
    total = 0.0
    for user, song, stars in RATINGS:
        total += (stars - predict(P, Q, bias, user, song)) ** 2
    return total + LAM * (np.sum(P**2) + np.sum(Q**2))


def gradient(P, Q, bias):
    grad_P = 2 * LAM * P
    # slip: grad_P = -2 * LAM * P
    grad_Q = 2 * LAM * Q
    grad_bias = np.zeros_like(bias)
    for user, song, stars in RATINGS:
        err = stars - predict(P, Q, bias, user, song)
        # slip: err = stars - MU - P[user] @ Q[song]
        grad_P[user] -= 2 * err * Q[song]
        grad_Q[song] -= 2 * err * P[user]
        # slip: grad_Q[song] -= 2 * err * P[song]
        # slip: grad_Q[song] -= 2 * err * grad_P[user]
        grad_bias[song] -= 2 * err
        # slip: grad_bias[song] -= err
    return {"grad_P": grad_P, "grad_Q": grad_Q, "grad_bias": grad_bias}


def check():
    rng = np.random.default_rng(29)
    P, Q = rng.normal(size=(4, 2)), rng.normal(size=(3, 2))
    return gv.check(objective, P, Q, rng.normal(size=3), grad=gradient)
