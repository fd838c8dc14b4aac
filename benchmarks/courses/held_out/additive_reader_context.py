"""Additive attention of one decoder state over the encoder states."""

import numpy as np

import gradviz as gv


def fprop(enc, dec, Wa, Ua, va):
    energy = np.tanh(enc @ Ua + dec @ Wa)
    e = energy @ va
    alpha = np.exp(e) / np.exp(e).sum()
    cache = {"enc": enc, "dec": dec, "Wa": Wa, "Ua": Ua, "va": va, "energy": energy, "alpha": alpha}
    return alpha @ enc, cache


def bprop(g_ctx, cache):
    enc, alpha, energy = cache["enc"], cache["alpha"], cache["energy"]
    g_alpha = enc @ g_ctx
    jac = np.diag(alpha) - np.outer(alpha, alpha)
    # slip: jac = np.diag(alpha) - np.dot(alpha, alpha.T)
    g_e = jac @ g_alpha
    g_va = energy.T @ g_e
    # slip: g_va = energy.T @ g_alpha
    g_pre = np.outer(g_e, cache["va"]) * (1 - energy**2)
    # slip: g_pre = np.outer(g_e, cache["va"]) * (1 - np.tanh(energy) ** 2)
    g_query = g_pre.sum(axis=0)
    # slip: g_query = g_pre[-1]
    g_enc = np.outer(alpha, g_ctx)
    g_enc += g_pre @ cache["Ua"].T
    # slip: g_enc = g_pre @ cache["Ua"].T
    g_Wa = np.outer(cache["dec"], g_query)
    return g_enc, cache["Wa"] @ g_query, g_Wa, enc.T @ g_pre, g_va


def check():
    rng = np.random.default_rng(14)
    shapes = [(5, 3), (2,), (2, 4), (3, 4), (4,)]
    return gv.check_layer(fprop, bprop, *[0.8 * rng.normal(size=s) for s in shapes])
