"""Spatial batch norm that reshapes and calls the plain one, as in TUM I2DL."""

import numpy as np

import gradviz as gv


def bn_backward(dy, x_norm, inv_std, gamma):
    dbeta = dy.sum(axis=0)
    dgamma = (dy * x_norm).sum(axis=0)
    # slip: dgamma = dy.sum(axis=0) * x_norm.sum(axis=0)
    n = dy.shape[0]
    # slip: n = dy.shape[1]
    dx = gamma * inv_std / n * (n * dy - dbeta - x_norm * dgamma)
    # slip: dx = inv_std / n * (n * dy - dbeta - x_norm * dgamma)
    return dx, dgamma, dbeta


def spatial_forward(x, gamma, beta):
    N, C, H, W = x.shape
    flat = x.transpose(0, 2, 3, 1).reshape(-1, C)
    inv_std = 1 / np.sqrt(flat.var(axis=0) + 1e-5)
    x_norm = (flat - flat.mean(axis=0)) * inv_std
    out = (gamma * x_norm + beta).reshape(N, H, W, C).transpose(0, 3, 1, 2)
    return out, (x_norm, inv_std, gamma)


def spatial_backward(dout, cache):
    N, C, H, W = dout.shape
    dflat = dout.transpose(0, 2, 3, 1).reshape(-1, C)
    # slip: dflat = dout.reshape(-1, C)
    dx_flat, dgamma, dbeta = bn_backward(dflat, *cache)
    dx = dx_flat.reshape(N, H, W, C).transpose(0, 3, 1, 2)
    # slip: dx = dx_flat.reshape(N, C, H, W)
    return dx, dgamma, dbeta


def check():
    rng = np.random.default_rng(7)

    def init(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(spatial_forward, spatial_backward, init(2, 3, 2, 4), 1 + init(3), init(3))
