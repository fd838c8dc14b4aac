"""Batch normalisation with the backward equations as the paper lists them."""

import numpy as np

import gradviz as gv

EPS = 1e-5


def bn_forward(x, gamma, beta):
    mu_B = x.mean(axis=0)
    var_B = ((x - mu_B) ** 2).mean(axis=0)
    x_hat = (x - mu_B) / np.sqrt(var_B + EPS)
    return gamma * x_hat + beta, (x, x_hat, mu_B, var_B, gamma)


def bn_backward(dl_dy, cache):
    x, x_hat, mu_B, var_B, gamma = cache
    m = x.shape[0]
    dl_dxhat = dl_dy * gamma
    dl_dvar = np.sum(dl_dxhat * (x - mu_B), axis=0) * -0.5 * (var_B + EPS) ** -1.5
    # slip: dl_dvar = np.sum(dl_dxhat * (x - mu_B), axis=0) * -0.5 * (var_B + EPS) ** -0.5
    dl_dmu = np.sum(-dl_dxhat / np.sqrt(var_B + EPS), axis=0)
    # slip: dl_dmu = np.sum(dl_dxhat / np.sqrt(var_B + EPS), axis=0)
    dl_dx = dl_dxhat / np.sqrt(var_B + EPS)
    dl_dx += dl_dvar * 2 * (x - mu_B) / m
    # slip: dl_dx += dl_dvar * 2 * (x - mu_B) / (m - 1)
    dl_dx += dl_dmu / m
    # slip: dl_dx += dl_dmu
    dl_dgamma = np.sum(dl_dy * x_hat, axis=0)
    # slip: dl_dgamma = np.sum(dl_dy * x, axis=0)
    dl_dbeta = np.sum(dl_dy, axis=0)
    return dl_dx, dl_dgamma, dl_dbeta


def check():
    rng = np.random.default_rng(6)
    x = 2 * rng.normal(size=(6, 4)) + 1
    return gv.check_layer(bn_forward, bn_backward, x, rng.normal(size=4), rng.normal(size=4))
