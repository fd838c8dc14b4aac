"""Global attention with a bilinear score and an attentional hidden state."""

import numpy as np

import gradviz as gv


def attend(h_t, h_s, W_a, W_c):
    query = h_t @ W_a
    score = h_s @ query
    align = np.exp(score - score.max())
    align = align / align.sum()
    both = np.concatenate([align @ h_s, h_t])
    h_tilde = np.tanh(W_c @ both)
    return h_tilde, (h_t, h_s, W_a, W_c, query, align, both, h_tilde)


def attend_backward(d_tilde, cache):
    h_t, h_s, W_a, W_c, query, align, both, h_tilde = cache
    d_pre = d_tilde * (1 - h_tilde**2)
    dW_c = np.outer(d_pre, both)
    d_ctx, d_direct = np.split(W_c.T @ d_pre, 2)
    # slip: d_direct, d_ctx = np.split(W_c.T @ d_pre, 2)
    d_align = h_s @ d_ctx
    jacobian = np.diag(align) - np.outer(align, align)
    # slip: jacobian = np.diag(align * (1 - align))
    # slip: jacobian = np.diag(align) - align @ align.T
    d_score = jacobian @ d_align
    d_query = d_score @ h_s
    dh_s = np.outer(align, d_ctx) + np.outer(d_score, query)
    # slip: dh_s = np.outer(align, d_ctx)
    dh_t = d_direct + W_a @ d_query
    # slip: dh_t = d_direct + d_query @ W_a
    return dh_t, dh_s, np.outer(h_t, d_query), dW_c


def check():
    rng = np.random.default_rng(21)
    h_t, h_s = rng.normal(size=3), rng.normal(size=(5, 3))
    return gv.check_layer(
        attend, attend_backward, h_t, h_s, rng.normal(0, 0.5, (3, 3)), rng.normal(0, 0.5, (3, 6))
    )
