"""A swish hidden layer with inverted dropout and smoothed labels, in Nielsen's names."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def swish_prime(z):
    s = sigmoid(z)
    return s + z * s * (1 - s)
    # slip: return z * s * (1 - s)


def backprop(w1, b1, w2, x, labels, mask):
    n = x.shape[1]
    z1 = np.dot(w1, x) + b1
    a1 = z1 * sigmoid(z1)
    kept = a1 * mask / 0.8
    z2 = np.dot(w2, kept)
    a2 = np.exp(z2) / np.exp(z2).sum(axis=0)
    onehot = np.eye(3)[:, labels]
    y = 0.9 * onehot + 0.1 / 3
    cost = -np.sum(y * np.log(a2)) / n

    delta = (a2 - y) / n
    # slip: delta = (a2 - onehot) / n
    nabla_w2 = np.dot(delta, kept.transpose())
    # slip: nabla_w2 = np.dot(delta, a1.transpose())
    delta = np.dot(w2.transpose(), delta) * mask / 0.8
    # slip: delta = np.dot(w2.transpose(), delta) * mask
    delta = delta * swish_prime(z1)
    # slip: delta = delta * swish_prime(a1)
    nabla_w1 = np.dot(delta, x.transpose())
    nabla_b1 = delta.sum(axis=1, keepdims=True)
    return cost, {"w1": nabla_w1, "b1": nabla_b1, "w2": nabla_w2}


def check():
    rng = np.random.default_rng(30)

    def rand(*shape):
        return 0.7 * rng.standard_normal(shape)

    labels, mask = np.array([0, 2, 1, 1, 0]), rng.random((6, 5)) < 0.8
    return gv.check(
        backprop, rand(6, 4), rand(6, 1), rand(3, 6), rand(4, 5), labels, mask, grad=True
    )
