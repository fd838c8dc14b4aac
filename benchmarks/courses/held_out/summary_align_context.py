"""Additive attention of a decoder state over the encoder states."""

import numpy as np

import gradviz as gv


def context_vector(enc, dec, W_enc, W_dec, v_a):
    energy = np.tanh(enc @ W_enc + dec @ W_dec)
    score = energy @ v_a
    alpha = np.exp(score) / np.exp(score).sum()
    return alpha @ enc, {"energy": energy, "alpha": alpha, "score": score}


def context_backward(d_context, cache, enc, dec, W_enc, W_dec, v_a):
    energy, alpha = cache["energy"], cache["alpha"]
    d_alpha = enc @ d_context
    d_enc = np.outer(alpha, d_context)
    # slip: d_enc = np.outer(cache["score"], d_context)
    jacobian = np.diag(alpha) - np.outer(alpha, alpha)
    # slip: jacobian = np.diag(alpha) - alpha @ alpha.T
    d_score = jacobian @ d_alpha
    d_v_a = energy.T @ d_score
    # slip: d_v_a = energy.T @ d_alpha
    d_pre = np.outer(d_score, v_a) * (1 - energy**2)
    d_W_enc = enc.T @ d_pre
    d_enc += d_pre @ W_enc.T
    # slip: d_enc = d_pre @ W_enc.T
    d_query = d_pre.sum(axis=0)
    # slip: d_query = d_pre[-1]
    d_W_dec = np.outer(dec, d_query)
    d_dec = W_dec @ d_query
    return d_enc, d_dec, d_W_enc, d_W_dec, d_v_a


def check():
    rng = np.random.default_rng(25)
    args = [0.8 * rng.normal(size=s) for s in [(5, 3), 2, (3, 4), (2, 4), 4]]
    return gv.check_layer(context_vector, context_backward, *args)
