"""A linear detector trained with the focal loss for unbalanced classes."""

import numpy as np

import gradviz as gv

ALPHA, GAMMA = 0.25, 2.0


def focal_loss(w, b, X, y):
    p = 1 / (1 + np.exp(-(X @ w + b)))
    pt = np.where(y == 1, p, 1 - p)
    at = np.where(y == 1, ALPHA, 1 - ALPHA)
    return np.mean(-at * (1 - pt) ** GAMMA * np.log(pt)), (p, pt, at)


def focal_grad(X, y, cache):
    p, pt, at = cache
    # slip: p, at, pt = cache
    focus = GAMMA * (1 - pt) ** (GAMMA - 1) * np.log(pt)
    # slip: focus = -GAMMA * (1 - pt) ** (GAMMA - 1) * np.log(pt)
    # slip: focus = GAMMA * (1 - pt) ** GAMMA * np.log(pt)
    d_pt = at * (focus - (1 - pt) ** GAMMA / pt)
    # slip: d_pt = ALPHA * (focus - (1 - pt) ** GAMMA / pt)
    d_p = d_pt * (2 * y - 1)
    # slip: d_p = d_pt * y
    d_logit = d_p * p * (1 - p)
    grad_w = X.T @ d_logit / len(y)
    grad_b = np.mean(d_logit)
    # slip: grad_b = np.sum(d_logit)
    return {"w": grad_w, "b": grad_b}


def check():
    rng = np.random.default_rng(24)
    X, y = rng.normal(size=(8, 3)), np.array([0, 0, 1, 0, 0, 1, 0, 1])
    return gv.check(focal_loss, rng.normal(size=3), 0.2, X, y, grad=focal_grad)
