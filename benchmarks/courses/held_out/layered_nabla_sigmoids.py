"""A sigmoid network of four layers on one column vector, with a quadratic cost."""

import numpy as np

import gradviz as gv

rng = np.random.default_rng(80)
x, y = rng.normal(size=(3, 1)), np.array([[0.0], [1.0]])


def sigma(z):
    return 1.0 / (1.0 + np.exp(-z))


def sigma_prime(z):
    return sigma(z) * (1 - sigma(z))
    # slip: return z * (1 - z)


def backprop(w1, w2, w3, b1, b2, b3):
    weights, biases = [w1, w2, w3], [b1, b2, b3]
    activations, zs = [x], []
    for w, b in zip(weights, biases, strict=True):
        zs.append(np.dot(w, activations[-1]) + b)
        activations.append(sigma(zs[-1]))
    cost = 0.5 * np.sum((activations[-1] - y) ** 2)

    nabla_w, nabla_b = [None] * 3, [None] * 3
    delta = (activations[-1] - y) * sigma_prime(zs[-1])
    # slip: delta = activations[-1] - y
    nabla_b[-1] = delta
    nabla_w[-1] = np.dot(delta, activations[-2].T)
    # slip: nabla_w[-1] = np.dot(delta, zs[-2].T)
    for back in range(2, 4):
        sp = sigma_prime(zs[-back])
        # slip: sp = sigma_prime(zs[-2])
        delta = np.dot(weights[-back + 1].T, delta) * sp
        # slip: delta = np.dot(weights[-back + 1].T, delta) + sp
        nabla_b[-back] = delta
        nabla_w[-back] = np.dot(delta, activations[-back - 1].T)
    return cost, nabla_w + nabla_b


def check():
    init = np.random.default_rng(81)
    shapes = [(4, 3), (4, 4), (2, 4), (4, 1), (4, 1), (2, 1)]
    return gv.check(backprop, *[init.normal(size=s) for s in shapes], grad=True)
