"""A three-layer sigmoid network with a quadratic cost, one column vector at a time."""

import numpy as np

import gradviz as gv

np.random.seed(35)
training_data = [(np.random.randn(3, 1), np.random.rand(2, 1)) for _ in range(3)]


def sigmoid(z):
    return 1.0 / (1.0 + np.exp(-z))


def sigmoid_prime(z):
    return sigmoid(z) * (1 - sigmoid(z))
    # slip: return z * (1 - z)


def feedforward(weights, x):
    activations, zs = [x], []
    for w in weights:
        zs.append(np.dot(w, activations[-1]))
        activations.append(sigmoid(zs[-1]))
    return activations, zs


def total_cost(w1, w2, w3):
    cost = 0.0
    for x, y in training_data:
        activations, _ = feedforward([w1, w2, w3], x)
        cost += 0.5 * np.sum((activations[-1] - y) ** 2)
    return cost / len(training_data)


def backprop(w1, w2, w3):
    weights = [w1, w2, w3]
    nabla_w = [np.zeros(w.shape) for w in weights]
    for x, y in training_data:
        activations, zs = feedforward(weights, x)
        delta = (activations[-1] - y) * sigmoid_prime(zs[-1])
        # slip: delta = activations[-1] - y
        nabla_w[-1] += np.dot(delta, activations[-2].T)
        for k in range(2, len(weights) + 1):
            # slip: for k in range(2, len(weights)):
            delta = np.dot(weights[-k + 1].T, delta) * sigmoid_prime(zs[-k])
            # slip: delta = np.dot(weights[-k + 1].T, delta) * sigmoid_prime(zs[-2])
            nabla_w[-k] += np.dot(delta, activations[-k - 1].T)
    return [nw / len(training_data) for nw in nabla_w]
    # slip: return [nw / len(weights[0]) for nw in nabla_w]


def check():
    np.random.seed(36)
    w1, w2, w3 = np.random.randn(4, 3), np.random.randn(4, 4), np.random.randn(2, 4)
    return gv.check(total_cost, w1, w2, w3, grad=backprop)
