"""A contrastive loss on pairs with one shared encoder (after NYU Deep Learning)."""

import numpy as np

import gradviz as gv


def encode(x, W):
    return np.tanh(x @ W)


def encode_grad(g, x, e):
    return x.T @ (g * (1 - e**2))


def contrastive(W, left, right, same, margin):
    a, b = encode(left, W), encode(right, W)
    diff = a - b
    dist = np.sqrt(np.sum(diff**2, axis=1))
    gap = np.maximum(margin - dist, 0)
    loss = 0.5 * np.mean(same * dist**2 + (1 - same) * gap**2)

    g_pull = same * dist
    g_push = -(1 - same) * gap
    # slip: g_push = (1 - same) * gap
    # slip: g_push = -(1 - same) * (margin - dist)
    g_dist = (g_pull + g_push) / len(same)
    g_diff = (g_dist / dist)[:, None] * diff
    # slip: g_diff = 2 * g_dist[:, None] * diff
    g_W = encode_grad(g_diff, left, a)
    # slip: g_W = encode_grad(g_diff, left, diff)
    g_W += encode_grad(-g_diff, right, b)
    # slip: g_W += encode_grad(g_diff, right, b)
    return loss, g_W


def check():
    rng = np.random.default_rng(32)
    same = np.array([1, 0, 0, 1, 0, 0, 1, 0])
    return gv.check(
        contrastive,
        0.5 * rng.normal(size=(4, 3)),
        rng.normal(size=(8, 4)),
        rng.normal(size=(8, 4)),
        same,
        1.5,
        grad=True,
    )
