"""Spatial group normalisation by reshaping each group to a column."""

import numpy as np

import gradviz as gv


def spatial_groupnorm_forward(x, gamma, beta, G, gn_param):
    eps = gn_param.get("eps", 1e-5)
    N, C, H, W = x.shape
    cols = x.reshape(N * G, C // G * H * W).T
    std = np.sqrt(cols.var(axis=0) + eps)
    z = (cols - cols.mean(axis=0)) / std
    x_hat = z.T.reshape(N, C, H, W)
    out = gamma * x_hat + beta
    return out, (x_hat, z, std, gamma, G)


def spatial_groupnorm_backward(dout, cache):
    x_hat, z, std, gamma, G = cache
    N, C, H, W = dout.shape
    dbeta = dout.sum(axis=(0, 2, 3), keepdims=True)
    dgamma = (dout * x_hat).sum(axis=(0, 2, 3), keepdims=True)
    # slip: dgamma = (dout * x_hat).sum(axis=(0, 2, 3))
    dz = (dout * gamma).reshape(N * G, -1).T
    # slip: dz = (dout * gamma).reshape(-1, N * G)
    M = C // G * H * W
    # slip: M = C * H * W
    dcols = (M * dz - dz.sum(axis=0) - z * (dz * z).sum(axis=0)) / (M * std)
    # slip: dcols = (M * dz - dz.sum(axis=0) - z * dz.sum(axis=0) * z.sum(axis=0)) / (M * std)
    dx = dcols.T.reshape(N, C, H, W)
    # slip: dx = dcols.reshape(N, C, H, W)
    return dx, dgamma, dbeta


def check():
    rng = np.random.default_rng(4)
    x = 2 * rng.normal(size=(2, 4, 2, 3)) + 3
    gamma, beta = rng.normal(size=(2, 1, 4, 1, 1))
    return gv.check_layer(
        spatial_groupnorm_forward, spatial_groupnorm_backward, x, gamma, beta, 2, {}
    )
