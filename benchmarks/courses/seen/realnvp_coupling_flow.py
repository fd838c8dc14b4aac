"""Negative log-likelihood of a normalising flow with two affine couplings."""

import numpy as np

import gradviz as gv


def couple(a, b, W, Ws, Wt):
    h = np.tanh(a @ W)
    s = np.tanh(h @ Ws)
    return b * np.exp(s) + h @ Wt, s.sum(), (a, b, h, s, W, Ws, Wt)


def couple_grad(gy, g_logdet, cache):
    a, b, h, s, W, Ws, Wt = cache
    gb = gy * np.exp(s)
    # slip: gb = gy * np.exp(-s)
    gs = gy * b * np.exp(s) + g_logdet
    # slip: gs = gy * b * np.exp(s)
    graw = gs * (1 - s**2)
    gh = graw @ Ws.T + gy @ Wt.T
    # slip: gh = gs @ Ws.T + gy @ Wt.T
    gpre = gh * (1 - h**2)
    return gpre @ W.T, gb, (a.T @ gpre, h.T @ graw, h.T @ gy)


def flow_nll(W1, S1, T1, W2, S2, T2, data):
    n = len(data)
    x1, x2 = data[:, :2], data[:, 2:]
    z2, logdet1, first = couple(x1, x2, W1, S1, T1)
    z1, logdet2, second = couple(z2, x1, W2, S2, T2)
    nll = (0.5 * np.sum(z1**2) + 0.5 * np.sum(z2**2) - logdet1 - logdet2) / n

    g_logdet = -1 / n
    # slip: g_logdet = -1.0
    via_second, gx1, grads2 = couple_grad(z1 / n, g_logdet, second)
    gz2 = z2 / n + via_second
    # slip: gz2 = z2 / n + gx1
    via_first, gx2, grads1 = couple_grad(gz2, g_logdet, first)
    return nll, (*grads1, *grads2, np.hstack([gx1 + via_first, gx2]))


def check():
    rng = np.random.default_rng(14)
    weights = [0.5 * rng.normal(size=s) for s in [(2, 3), (3, 2), (3, 2)] * 2]
    return gv.check(flow_nll, *weights, rng.normal(size=(5, 4)), grad=True)
