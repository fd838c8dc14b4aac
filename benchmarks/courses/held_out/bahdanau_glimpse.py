"""Additive attention of one decoder state over encoder states."""

import numpy as np

import gradviz as gv


def glimpse(enc, dec, W_enc, W_dec, v):
    energy = np.tanh(enc @ W_enc + dec @ W_dec)
    score = energy @ v
    alpha = np.exp(score) / np.exp(score).sum()
    return alpha @ enc, (enc, dec, W_enc, W_dec, v, energy, alpha)


def glimpse_back(d_context, cache):
    enc, dec, W_enc, W_dec, v, energy, alpha = cache
    d_alpha = enc @ d_context
    jacobian = np.diag(alpha) - np.outer(alpha, alpha)
    # slip: jacobian = np.diag(alpha) - np.dot(alpha, alpha.T)
    d_score = jacobian @ d_alpha
    d_v = energy.T @ d_score
    # slip: d_v = energy.T @ d_alpha
    d_pre = np.outer(d_score, v) * (1 - energy**2)
    # slip: d_pre = np.outer(d_score, v) * (1 - np.tanh(energy) ** 2)
    d_query = d_pre.sum(axis=0)
    # slip: d_query = d_pre[-1]
    d_enc = np.outer(alpha, d_context)
    d_enc += d_pre @ W_enc.T
    # slip: d_enc = d_pre @ W_enc.T
    return d_enc, W_dec @ d_query, enc.T @ d_pre, np.outer(dec, d_query), d_v


def check():
    rng = np.random.default_rng(22)
    W_enc, W_dec = 0.5 * rng.normal(size=(3, 4)), 0.5 * rng.normal(size=(2, 4))
    return gv.check_layer(
        glimpse,
        glimpse_back,
        rng.normal(size=(5, 3)),
        rng.normal(size=2),
        W_enc,
        W_dec,
        rng.normal(size=4),
    )
