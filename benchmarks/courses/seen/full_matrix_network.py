"""A network class that takes a whole mini-batch as the columns of a matrix."""

import numpy as np

import gradviz as gv


def sigmoid(z):
    return 1.0 / (1.0 + np.exp(-z))


class Network:
    def __init__(self, sizes):
        self.weights = [np.random.randn(sizes[i + 1], sizes[i]) for i in range(len(sizes) - 1)]
        self.biases = [np.random.randn(n, 1) for n in sizes[1:]]

    def cost(self, weights, biases, X, Y):
        self.weights, self.biases = weights, biases
        self.acts = [X]
        for w, b in zip(weights[:-1], biases[:-1], strict=True):
            self.acts.append(sigmoid(w @ self.acts[-1] + b))
        e = np.exp(weights[-1] @ self.acts[-1] + biases[-1])
        self.output = e / e.sum(axis=0)
        return -np.sum(Y * np.log(self.output)) / X.shape[1]

    def backprop(self, Y):
        nabla_w, nabla_b = [], []
        delta = (self.output - Y) / Y.shape[1]
        # slip: delta = (self.output - Y) / len(Y)
        for layer in range(len(self.weights) - 1, -1, -1):
            a = self.acts[layer]
            nabla_w.insert(0, delta @ a.T)
            # slip: nabla_w.append(delta @ a.T)
            nabla_b.insert(0, delta.sum(axis=1, keepdims=True))
            # slip: nabla_b.insert(0, delta[:, :1])
            if layer > 0:
                back = self.weights[layer].T @ delta
                # slip: back = self.weights[layer - 1].T @ delta
                delta = back * a * (1 - a)
                # slip: delta = back * sigmoid(a) * (1 - sigmoid(a))
        return nabla_w, nabla_b


def check():
    np.random.seed(7)
    net = Network([3, 3, 3, 3])
    X, Y = np.random.randn(3, 5), np.eye(3)[:, [0, 1, 2, 2, 0]]
    return gv.check(net.cost, net.weights, net.biases, X, Y, grad=net.backprop)
