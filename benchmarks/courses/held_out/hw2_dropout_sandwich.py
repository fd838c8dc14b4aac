"""Affine, leaky ReLU, inverted dropout and affine, built from helper functions."""

import numpy as np

import gradviz as gv

KEEP, SLOPE = 0.75, 0.1


def affine_backward(dout, x, w):
    dx = dout.dot(w.T).reshape(x.shape)
    dw = x.reshape(len(x), -1).T.dot(dout)
    # slip: dw = x.reshape(-1, len(x)).dot(dout)
    return dx, dw, dout.sum(axis=0)


def leaky_backward(dout, z):
    return np.where(z > 0, dout, SLOPE * dout)
    # slip: return np.where(z > 0, dout, SLOPE)
    # slip: return np.where(dout > 0, dout, SLOPE * dout)


def dropout_backward(dout, mask):
    return dout * mask / KEEP
    # slip: return dout * mask


def block_forward(x, w1, b1, w2, b2):
    z = x.reshape(len(x), -1).dot(w1) + b1
    a = np.where(z > 0, z, SLOPE * z)
    mask = np.random.RandomState(3).rand(*a.shape) < KEEP
    dropped = a * mask / KEEP
    return dropped.dot(w2) + b2, (x, w1, w2, z, a, mask, dropped)


def block_backward(dout, cache):
    x, w1, w2, z, _a, mask, dropped = cache
    ddropped, dw2, db2 = affine_backward(dout, dropped, w2)
    # slip: ddropped, dw2, db2 = affine_backward(dout, _a, w2)
    da = dropout_backward(ddropped, mask)
    dz = leaky_backward(da, z)
    dx, dw1, db1 = affine_backward(dz, x, w1)
    return dx, dw1, db1, dw2, db2


def check():
    np.random.seed(682)
    shapes = [(4, 2, 3), (6, 5), (5,), (5, 3), (3,)]
    return gv.check_layer(block_forward, block_backward, *[np.random.randn(*s) for s in shapes])
