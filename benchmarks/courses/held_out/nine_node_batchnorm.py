"""Batch normalisation, backward through the computational graph node by node."""

import numpy as np

import gradviz as gv


def batchnorm_forward(x, gamma, beta):
    eps = 1e-5
    mu = x.mean(axis=0)
    xmu = x - mu
    var = (xmu**2).mean(axis=0)
    sqrtvar = np.sqrt(var + eps)
    ivar = 1.0 / sqrtvar
    xhat = xmu * ivar
    return gamma * xhat + beta, (xhat, gamma, xmu, ivar, sqrtvar, var, eps)


def batchnorm_backward(dout, cache):
    xhat, gamma, xmu, ivar, sqrtvar, var, eps = cache
    N, D = dout.shape
    dbeta = dout.sum(axis=0)
    dgamma = np.sum(dout * xhat, axis=0)
    # slip: dgamma = np.sum(dout * xmu, axis=0)
    dxhat = dout * gamma
    divar = np.sum(dxhat * xmu, axis=0)
    dxmu1 = dxhat * ivar
    dsqrtvar = -divar / sqrtvar**2
    # slip: dsqrtvar = -divar / sqrtvar
    dvar = 0.5 * dsqrtvar / np.sqrt(var + eps)
    # slip: dvar = 0.5 * dsqrtvar * np.sqrt(var + eps)
    dsq = np.ones((N, D)) * dvar / N
    # slip: dsq = np.ones((N, D)) * dvar / (N - 1)
    dxmu2 = 2 * xmu * dsq
    dmu = -np.sum(dxmu1 + dxmu2, axis=0)
    # slip: dmu = np.sum(dxmu1 + dxmu2, axis=0)
    dx = dxmu1 + dxmu2 + dmu / N
    return dx, dgamma, dbeta


def check():
    np.random.seed(7)
    x = 3 * np.random.randn(6, 4) + 5
    return gv.check_layer(
        batchnorm_forward, batchnorm_backward, x, np.random.randn(4), np.random.randn(4)
    )
