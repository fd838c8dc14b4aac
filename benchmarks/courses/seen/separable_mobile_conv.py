"""Depthwise convolution with a stride, ReLU6 and a pointwise convolution."""

import numpy as np

import gradviz as gv

STRIDE = 2


def depthwise(x, k):
    size = (x.shape[1] - 3) // STRIDE + 1
    y = np.zeros((len(x), size, size, x.shape[3]))
    for i in range(size):
        for j in range(size):
            h0, w0 = i * STRIDE, j * STRIDE
            y[:, i, j] = np.sum(x[:, h0 : h0 + 3, w0 : w0 + 3] * k, axis=(1, 2))
    return y


def depthwise_grads(dy, x, k):
    dx, dk = np.zeros_like(x), np.zeros_like(k)
    for i in range(dy.shape[1]):
        for j in range(dy.shape[2]):
            top, left = i * STRIDE, j * STRIDE
            # slip: top, left = i * STRIDE, j
            g = dy[:, i, j][:, None, None, :]
            dk += np.sum(x[:, top : top + 3, left : left + 3] * g, axis=0)
            # slip: dk = np.sum(x[:, top : top + 3, left : left + 3] * g, axis=0)
            dx[:, top : top + 3, left : left + 3] += g * k
            # slip: dx[:, top : top + 3, left : left + 3] = g * k
    return dx, dk


def relu6_grad(da, z):
    return da * ((z > 0) & (z < 6))
    # slip: return da * (z > 0)


def separable_forward(x, k, p, b):
    z = depthwise(x, k)
    a = np.clip(z, 0, 6)
    return a @ p + b, {"x": x, "k": k, "p": p, "z": z, "a": a}


def separable_backward(dout, cache):
    db = dout.sum(axis=(0, 1, 2))
    dp = np.tensordot(cache["a"], dout, axes=([0, 1, 2], [0, 1, 2]))
    # slip: dp = np.tensordot(cache["z"], dout, axes=([0, 1, 2], [0, 1, 2]))
    dz = relu6_grad(dout @ cache["p"].T, cache["z"])
    dx, dk = depthwise_grads(dz, cache["x"], cache["k"])
    return dx, dk, dp, db


def check():
    rng = np.random.default_rng(22)
    x, k = 2.5 * rng.normal(size=(2, 5, 5, 2)), rng.normal(size=(3, 3, 2))
    p, b = rng.normal(size=(2, 3)), rng.normal(size=3)
    return gv.check_layer(separable_forward, separable_backward, x, k, p, b)
