"""A three-layer network with inverted dropout, built from helpers; one example in each column."""

import numpy as np

import gradviz as gv

KEEP = 0.75


def linear_backward(dZ, A_prev, W):
    dW = dZ @ A_prev.T
    db = dZ.sum(axis=1, keepdims=True)
    # slip: db = dZ.mean(axis=1, keepdims=True)
    return W.T @ dZ, dW, db


def leaky_backward(dA, Z):
    dZ = np.array(dA, copy=True)
    dZ[Z < 0] *= 0.1
    # slip: dZ[Z < 0] = 0.1
    return dZ


def model_forward(X, W1, b1, W2, b2, W3, b3):
    Z1 = W1 @ X + b1
    D1 = np.random.RandomState(0).rand(*Z1.shape) < KEEP
    A1 = np.where(Z1 < 0, 0.1 * Z1, Z1) * D1 / KEEP
    Z2 = W2 @ A1 + b2
    A2 = np.where(Z2 < 0, 0.1 * Z2, Z2)
    cache = {"X": X, "Z1": Z1, "D1": D1, "A1": A1, "Z2": Z2, "A2": A2, "W": (W1, W2, W3)}
    return W3 @ A2 + b3, cache


def model_backward(dZ3, cache):
    W1, W2, W3 = cache["W"]
    dA2, dW3, db3 = linear_backward(dZ3, cache["A2"], W3)
    # slip: dA2, dW3, db3 = linear_backward(dZ3, cache["Z2"], W3)
    dZ2 = leaky_backward(dA2, cache["Z2"])
    dA1, dW2, db2 = linear_backward(dZ2, cache["A1"], W2)
    dA1 = dA1 * cache["D1"] / KEEP
    # slip: dA1 = dA1 * cache["D1"] / (1 - KEEP)
    dZ1 = leaky_backward(dA1, cache["Z1"])
    # slip: dZ1 = leaky_backward(dA1, cache["Z2"])
    dX, dW1, db1 = linear_backward(dZ1, cache["X"], W1)
    return dX, dW1, db1, dW2, db2, dW3, db3


def check():
    rs = np.random.RandomState(22)
    shapes = [(3, 5), (4, 3), (4, 1), (4, 4), (4, 1), (2, 4), (2, 1)]
    return gv.check_layer(model_forward, model_backward, *[rs.randn(*s) for s in shapes])
