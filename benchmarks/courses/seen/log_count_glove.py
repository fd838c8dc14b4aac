"""The weighted least-squares objective of GloVe over a list of word pairs."""

import numpy as np

import gradviz as gv


def weighting(counts, x_max=20, alpha=0.75):
    return np.minimum(1, (counts / x_max) ** alpha)


def glove_cost(W, W_tilde, b, b_tilde, i, j, counts):
    diff = np.sum(W[i] * W_tilde[j], axis=1) + b[i] + b_tilde[j] - np.log(counts)
    return np.sum(weighting(counts) * diff**2), {"diff": diff}


def glove_grad(W, W_tilde, i, j, counts, cache):
    inner = 2 * weighting(counts) * cache["diff"]
    # slip: inner = 2 * cache["diff"]
    gW, gW_tilde = np.zeros_like(W), np.zeros_like(W_tilde)
    np.add.at(gW, i, inner[:, None] * W_tilde[j])
    # slip: gW[i] += inner[:, None] * W_tilde[j]
    np.add.at(gW_tilde, j, inner[:, None] * W[i])
    # slip: np.add.at(gW_tilde, j, inner[:, None] * W[j])
    gb = np.bincount(i, weights=inner, minlength=len(W))
    # slip: gb = np.bincount(i, weights=cache["diff"], minlength=len(W))
    gb_tilde = np.bincount(j, weights=inner, minlength=len(W))
    # slip: gb_tilde = gb.copy()
    return {"W": gW, "W_tilde": gW_tilde, "b": gb, "b_tilde": gb_tilde}


def check():
    rng = np.random.default_rng(19)
    i, j = np.array([0, 0, 1, 2, 3, 3, 4]), np.array([1, 2, 0, 4, 1, 2, 3])
    counts = rng.integers(2, 30, 7)
    W, W_tilde = rng.normal(0, 0.5, (5, 3)), rng.normal(0, 0.5, (5, 3))
    return gv.check(
        glove_cost,
        W,
        W_tilde,
        rng.normal(0, 0.5, 5),
        rng.normal(0, 0.5, 5),
        i,
        j,
        counts,
        grad=glove_grad,
    )
