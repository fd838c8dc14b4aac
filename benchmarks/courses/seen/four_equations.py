"""A sigmoid network with quadratic cost, trained one column vector at a time."""

import numpy as np

import gradviz as gv


def sigmoid(z):
    return 1.0 / (1.0 + np.exp(-z))


def sigmoid_prime(z):
    return sigmoid(z) * (1 - sigmoid(z))
    # slip: return z * (1 - z)


def backprop(weights, biases, x, y):
    activations, zs = [x], []
    for w, b in zip(weights, biases, strict=True):
        zs.append(np.dot(w, activations[-1]) + b)
        activations.append(sigmoid(zs[-1]))
    cost = 0.5 * np.linalg.norm(activations[-1] - y) ** 2
    nabla_w = [np.zeros(w.shape) for w in weights]
    nabla_b = [np.zeros(b.shape) for b in biases]
    delta = (activations[-1] - y) * sigmoid_prime(zs[-1])
    # slip: delta = (activations[-1] - y) * sigmoid_prime(activations[-1])
    nabla_b[-1] = delta
    nabla_w[-1] = np.dot(delta, activations[-2].transpose())
    for k in range(2, len(weights) + 1):
        # slip: for k in range(2, len(weights)):
        sp = sigmoid_prime(zs[-k])
        delta = np.dot(weights[-k + 1].transpose(), delta) * sp
        # slip: delta = np.dot(weights[-k + 1], delta) * sp
        nabla_b[-k] = delta
        nabla_w[-k] = np.dot(delta, activations[-k - 1].transpose())
        # slip: nabla_w[-k] = np.dot(delta, activations[-k].transpose())
    return cost, (nabla_w, nabla_b)


def check():
    np.random.seed(5)
    sizes = [5, 3, 3, 3]
    weights = [np.random.randn(sizes[i + 1], sizes[i]) for i in range(3)]
    biases = [np.random.randn(n, 1) for n in sizes[1:]]
    return gv.check(backprop, weights, biases, np.random.rand(5, 1), np.eye(3)[:, [1]], grad=True)
