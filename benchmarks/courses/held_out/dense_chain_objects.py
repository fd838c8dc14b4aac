"""Linear and Sigmoid objects chained into a small network."""

import numpy as np

import gradviz as gv


class Linear:
    def __init__(self, n_in, n_out, rng):
        self.W = rng.normal(size=(n_out, n_in))
        self.b = rng.normal(size=n_out)

    def forward(self, x):
        self.x = x
        return x @ self.W.T + self.b

    def backward(self, grad_output):
        self.grad_W = grad_output.T @ self.x
        # slip: self.grad_W = self.x.T @ grad_output
        self.grad_b = grad_output.sum(axis=0)
        # slip: self.grad_b = grad_output.mean(axis=0)
        return grad_output @ self.W
        # slip: return grad_output @ self.W.T


class Sigmoid:
    def forward(self, x):
        self.y = 1 / (1 + np.exp(-x))
        return self.y

    def backward(self, grad_output):
        return grad_output * self.y * (1 - self.y)
        # slip: return self.y * (1 - self.y)


class Network:
    def __init__(self, rng):
        self.layers = [Linear(4, 4, rng), Sigmoid(), Linear(4, 4, rng), Sigmoid()]

    def forward(self, x):
        for layer in self.layers:
            x = layer.forward(x)
        return x

    def backward(self, grad):
        for layer in reversed(self.layers):
            # slip: for layer in self.layers:
            grad = layer.backward(grad)
        return grad


def check():
    rng = np.random.default_rng(1)
    return gv.check_layer(Network(rng), rng.normal(size=(5, 4)))
