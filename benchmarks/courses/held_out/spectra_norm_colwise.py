"""A linear layer, batch norm and tanh, with the samples in columns."""

import numpy as np

import gradviz as gv

EPS = 1e-3


def fwd(H, W, g, b):
    S = W @ H
    m = S.mean(axis=1, keepdims=True)
    v = S.var(axis=1, keepdims=True)
    S_hat = (S - m) / np.sqrt(v + EPS)
    out = np.tanh(g * S_hat + b)
    return out, (H, W, g, S, m, v, S_hat, out)


def bwd(G, cache):
    H, W, g, S, m, v, S_hat, out = cache
    n = H.shape[1]
    G = G * (1 - out**2)
    grad_g = (G * S_hat).sum(axis=1, keepdims=True)
    grad_b = G.sum(axis=1, keepdims=True)
    G = G * g
    # slip: G = G * grad_g
    sigma1 = (v + EPS) ** -0.5
    # slip: sigma1 = v**-0.5
    sigma2 = (v + EPS) ** -1.5
    # slip: sigma2 = (v + EPS) ** -3 / 2
    G1, G2 = G * sigma1, G * sigma2
    D = S - m
    c = (G2 * D).sum(axis=1, keepdims=True)
    # slip: c = (G2 * D).sum(axis=0, keepdims=True)
    G = G1 - G1.mean(axis=1, keepdims=True) - D * c / n
    # slip: G = G1 - D * c / n
    grad_W = G @ H.T
    return W.T @ G, grad_W, grad_g, grad_b


def check():
    rs = np.random.RandomState(8)
    return gv.check_layer(fwd, bwd, rs.randn(4, 6), rs.randn(3, 4), rs.randn(3, 1), rs.randn(3, 1))
