"""A deep sigmoid network with quadratic cost, one column at a time (after Nielsen)."""

import numpy as np

import gradviz as gv


def sigmoid(z):
    return 1.0 / (1.0 + np.exp(-z))


def sigmoid_prime(z):
    return sigmoid(z) * (1 - sigmoid(z))
    # slip: return z * (1 - z)


def backprop(weights, biases, x, y):
    acts, zs = [x], []
    for k in range(len(weights)):
        zs.append(weights[k] @ acts[-1] + biases[k])
        acts.append(sigmoid(zs[-1]))
    cost = 0.5 * np.sum((acts[-1] - y) ** 2)

    nabla_w = [np.zeros(w.shape) for w in weights]
    nabla_b = [np.zeros(b.shape) for b in biases]
    delta = (acts[-1] - y) * sigmoid_prime(zs[-1])
    # slip: delta = acts[-1] - y
    nabla_b[-1] = delta
    nabla_w[-1] = delta @ acts[-2].T
    for k in range(2, len(weights) + 1):
        # slip: for k in range(2, len(weights)):
        sp = sigmoid_prime(zs[-k])
        # slip: sp = sigmoid_prime(acts[-k])
        delta = (weights[-k + 1].T @ delta) * sp
        nabla_b[-k] = delta
        # slip: nabla_b[-k] = sp
        nabla_w[-k] = delta @ acts[-k - 1].T
    return cost, (nabla_w, nabla_b)


def check():
    rng = np.random.default_rng(5)
    sizes = [3, 5, 4, 2]
    weights = [rng.normal(size=(sizes[k + 1], sizes[k])) for k in range(3)]
    biases = [rng.normal(size=(n, 1)) for n in sizes[1:]]
    x, y = rng.normal(size=(3, 1)), np.array([[0.0], [1.0]])
    return gv.check(
        lambda weights, biases: backprop(weights, biases, x, y), weights, biases, grad=True
    )
