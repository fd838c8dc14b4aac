"""A tiny language model whose output layer shares the embedding table; id 0 is padding."""

import numpy as np

import gradviz as gv


def nll(E, Wp, tok):
    src, tgt = tok[:, :-1].ravel(), tok[:, 1:].ravel()
    keep = tgt != 0
    e = E[src]
    h = e + np.tanh(e @ Wp)
    s = h @ E.T
    p = np.exp(s) / np.exp(s).sum(1, keepdims=True)
    loss = -(np.log(p[np.arange(tgt.size), tgt]) * keep).sum() / keep.sum()

    g_s = p - np.eye(len(E))[tgt]
    g_s *= keep[:, None] / keep.sum()
    # slip: g_s *= keep[:, None] / keep.size
    g_E = g_s.T @ h
    # slip: g_E = np.zeros_like(E)
    g_h = g_s @ E
    g_a = g_h * (1 - (h - e) ** 2)
    # slip: g_a = g_h * (1 - h**2)
    g_e = g_h + g_a @ Wp.T
    # slip: g_e = g_a @ Wp.T
    np.add.at(g_E, src, g_e)
    # slip: g_E[src] += g_e
    return loss, {"E": g_E, "Wp": e.T @ g_a}


def check():
    rng = np.random.default_rng(14)
    tok = np.array([[1, 2, 4, 2, 3], [4, 1, 3, 0, 0]])
    return gv.check(nll, rng.normal(0, 0.6, (5, 3)), rng.normal(0, 0.6, (3, 3)), tok, grad=True)
