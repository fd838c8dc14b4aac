"""Batch normalisation, differentiated through the variance and the mean."""

import numpy as np

import gradviz as gv


def bn_fwd(X, gamma, beta):
    mu = np.mean(X, axis=0)
    var = np.var(X, axis=0)
    X_norm = (X - mu) / np.sqrt(var + 1e-5)
    return gamma * X_norm + beta, (X, X_norm, mu, var, gamma)


def bn_bwd(dY, cache):
    X, X_norm, mu, var, gamma = cache
    N, D = X.shape
    X_mu = X - mu
    std_inv = 1.0 / np.sqrt(var + 1e-5)
    # slip: std_inv = 1.0 / (var + 1e-5)
    dX_norm = dY * gamma
    dvar = np.sum(dX_norm * X_mu, axis=0) * -0.5 * std_inv**3
    # slip: dvar = np.sum(dX_norm * X_mu, axis=0) * -0.5 * std_inv**1.5
    dmu = np.sum(dX_norm * -std_inv, axis=0) + dvar * np.mean(-2.0 * X_mu, axis=0)
    # slip: dmu = np.sum(dY * -std_inv, axis=0) + dvar * np.mean(-2.0 * X_mu, axis=0)
    dX = dX_norm * std_inv + dvar * 2 * X_mu / N + dmu / N
    # slip: dX = dX_norm * std_inv + dvar * 2 * X_mu / N + dmu
    dgamma = np.sum(dY * X_norm, axis=0)
    # slip: dgamma = np.sum(dY * X, axis=0)
    dbeta = np.sum(dY, axis=0)
    return dX, dgamma, dbeta


def check():
    r = np.random.RandomState(5)
    return gv.check_layer(bn_fwd, bn_bwd, 3 * r.randn(6, 4) + 2, r.randn(4), r.randn(4))
