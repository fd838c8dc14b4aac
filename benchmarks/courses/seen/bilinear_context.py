"""A decoder state attends to encoder states in columns, with a softmax Jacobian."""

import numpy as np

import gradviz as gv


def attend(enc, dec, Wa):
    proj = Wa @ dec
    energy = enc.T @ proj
    alpha = np.exp(energy) / np.exp(energy).sum()
    context = enc @ alpha
    return context, (enc, dec, Wa, proj, alpha)


def attend_back(d_context, cache):
    enc, dec, Wa, proj, alpha = cache
    d_alpha = enc.T @ d_context
    jac = np.diag(alpha) - np.outer(alpha, alpha)
    # slip: jac = np.diag(alpha) - np.dot(alpha, alpha.T)
    d_energy = jac @ d_alpha
    d_enc = np.outer(d_context, alpha)
    d_enc += np.outer(proj, d_energy)
    # slip: d_enc = np.outer(proj, d_energy)
    # slip: d_enc += np.outer(dec, d_energy)
    d_proj = enc @ d_energy
    # slip: d_proj = enc @ d_alpha
    d_Wa = np.outer(d_proj, dec)
    # slip: d_Wa = np.outer(dec, d_proj)
    d_dec = Wa.T @ d_proj
    return d_enc, d_dec, d_Wa


def check():
    rs = np.random.RandomState(21)
    return gv.check_layer(attend, attend_back, rs.randn(3, 5), rs.randn(3), rs.randn(3, 3) * 0.5)
