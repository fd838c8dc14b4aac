"""Instance norm on NCHW images, with a scale and shift for each channel."""

import numpy as np

import gradviz as gv


def instnorm_forward(x, gamma, beta):
    mean = x.mean(axis=(2, 3), keepdims=True)
    var = x.var(axis=(2, 3), keepdims=True)
    rstd = 1.0 / np.sqrt(var + 1e-5)
    xhat = (x - mean) * rstd
    out = gamma.reshape(1, -1, 1, 1) * xhat + beta.reshape(1, -1, 1, 1)
    return out, {"xhat": xhat, "rstd": rstd, "gamma": gamma}


def instnorm_backward(dout, cache):
    xhat, rstd, gamma = cache["xhat"], cache["rstd"], cache["gamma"]
    _, C, H, W = dout.shape
    M = H * W
    # slip: M = len(dout) * H * W
    dbeta = dout.sum(axis=(0, 2, 3))
    # slip: dbeta = dout.reshape(-1, C).sum(axis=0)
    dgamma = (dout * xhat).sum(axis=(0, 2, 3))
    dxhat = dout * gamma.reshape(1, C, 1, 1)
    s1 = dxhat.sum(axis=(2, 3), keepdims=True)
    # slip: s1 = dout.sum(axis=(2, 3), keepdims=True)
    s2 = (dxhat * xhat).sum(axis=(2, 3), keepdims=True)
    # slip: s2 = dxhat * xhat.sum(axis=(2, 3), keepdims=True)
    dx = rstd * (dxhat - s1 / M - xhat * s2 / M)
    # slip: dx = (dxhat - s1 / M - xhat * s2 / M) / rstd
    return dx, dgamma, dbeta


def check():
    rng = np.random.default_rng(31)
    return gv.check_layer(
        instnorm_forward,
        instnorm_backward,
        2 * rng.normal(size=(2, 3, 2, 4)),
        rng.normal(size=3),
        rng.normal(size=3),
    )
