"""Group normalisation of images, by reshaping each group to a row."""

import numpy as np

import gradviz as gv


def groupnorm_forward(x, scale, shift, G):
    n, c, h, w = x.shape
    rows = x.reshape(n * G, -1)
    std = np.sqrt(rows.var(axis=1, keepdims=True) + 1e-5)
    z = (rows - rows.mean(axis=1, keepdims=True)) / std
    out = z.reshape(n, c, h, w) * scale + shift
    return out, (z, std, scale, G)


def groupnorm_backward(dout, cache):
    z, std, scale, G = cache
    n, c, h, w = dout.shape
    dshift = dout.sum(axis=(0, 2, 3), keepdims=True)
    dscale = (dout * z.reshape(n, c, h, w)).sum(axis=(0, 2, 3), keepdims=True)
    # slip: dscale = (dout * z.T.reshape(n, c, h, w)).sum(axis=(0, 2, 3), keepdims=True)
    dz = (dout * scale).reshape(n * G, -1)
    M = c // G * h * w
    # slip: M = c * h * w
    s1 = dz.sum(axis=1, keepdims=True)
    # slip: s1 = dz.sum(axis=0, keepdims=True)
    s2 = (dz * z).sum(axis=1, keepdims=True)
    # slip: s2 = dz.sum(axis=1, keepdims=True) * z.sum(axis=1, keepdims=True)
    drows = (M * dz - s1 - z * s2) / (M * std)
    # slip: drows = (M * dz - s1 - z * s2) / M * std
    return drows.reshape(n, c, h, w), dscale, dshift


def check():
    rng = np.random.default_rng(8)
    x = rng.normal(size=(2, 4, 2, 3))
    scale, shift = rng.normal(size=(1, 4, 1, 1)), rng.normal(size=(1, 4, 1, 1))
    return gv.check_layer(groupnorm_forward, groupnorm_backward, x, scale, shift, 2)
