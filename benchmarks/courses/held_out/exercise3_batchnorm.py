"""Batch normalisation, differentiated through the mean and the variance."""

import numpy as np

import gradviz as gv


def bn_forward(x, gamma, beta, eps=1e-5):
    mu = x.mean(axis=0)
    var = ((x - mu) ** 2).mean(axis=0)
    x_hat = (x - mu) / np.sqrt(var + eps)
    return gamma * x_hat + beta, (x, x_hat, mu, var, gamma, eps)


def bn_backward(dout, cache):
    x, x_hat, mu, var, gamma, eps = cache
    m = x.shape[0]
    dx_hat = dout * gamma
    dvar = np.sum(dx_hat * (x - mu), axis=0) * -0.5 * (var + eps) ** -1.5
    # slip: dvar = np.sum(dx_hat * (x - mu), axis=0) * -0.5 * (var + eps) ** -0.5
    dmu = -np.sum(dx_hat, axis=0) / np.sqrt(var + eps)
    # slip: dmu = -np.sum(dout, axis=0) / np.sqrt(var + eps)
    dx = dx_hat / np.sqrt(var + eps)
    dx += dvar * 2 * (x - mu) / m
    # slip: dx += dvar * 2 * (x - mu) / (m - 1)
    dx += dmu / m
    # slip: dx += dmu
    dgamma = np.sum(dout * x_hat, axis=0)
    # slip: dgamma = np.sum(dout * x, axis=0)
    dbeta = np.sum(dout, axis=0)
    return dx, dgamma, dbeta


def check():
    np.random.seed(12)
    x = 3 * np.random.randn(6, 4) + 2
    return gv.check_layer(bn_forward, bn_backward, x, np.random.randn(4), np.random.randn(4))
