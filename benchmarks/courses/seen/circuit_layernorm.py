"""Layer normalisation, differentiated node by node through its circuit."""

import numpy as np

import gradviz as gv


def layernorm_forward(x, gamma, beta, ln_param):
    eps = ln_param.get("eps", 1e-5)
    mu = np.mean(x, axis=1, keepdims=True)
    xmu = x - mu
    var = np.mean(xmu**2, axis=1, keepdims=True)
    sqrtvar = np.sqrt(var + eps)
    ivar = 1.0 / sqrtvar
    xhat = xmu * ivar
    return gamma * xhat + beta, (xhat, gamma, xmu, ivar, sqrtvar, var, eps)


def layernorm_backward(dout, cache):
    xhat, gamma, xmu, ivar, sqrtvar, var, eps = cache
    # slip: xhat, gamma, xmu, ivar, var, sqrtvar, eps = cache
    dbeta = np.sum(dout, axis=0)
    dgamma = np.sum(dout * xhat, axis=0)
    dxhat = dout * gamma
    divar = np.sum(dxhat * xmu, axis=1, keepdims=True)
    # slip: divar = np.sum(dxhat * xmu, axis=0, keepdims=True)
    dxmu1 = dxhat * ivar
    dsqrtvar = -divar / sqrtvar**2
    # slip: dsqrtvar = -divar / ivar**2
    dvar = 0.5 * dsqrtvar / np.sqrt(var + eps)
    # slip: dvar = 0.5 * dsqrtvar / np.sqrt(var)
    dsq = np.ones(dout.shape) * dvar / dout.shape[1]
    # slip: dsq = np.ones(dout.shape) * dvar / dout.shape[0]
    dxmu2 = 2 * xmu * dsq
    dmu = -np.sum(dxmu1 + dxmu2, axis=1, keepdims=True)
    # slip: dmu = np.sum(dxmu1 + dxmu2, axis=1, keepdims=True)
    dx = dxmu1 + dxmu2 + dmu / dout.shape[1]
    return dx, dgamma, dbeta


def check():
    rng = np.random.default_rng(5)
    x = 0.2 * rng.normal(size=(4, 6))
    gamma, beta = rng.normal(size=(2, 6))
    return gv.check_layer(layernorm_forward, layernorm_backward, x, gamma, beta, {})
