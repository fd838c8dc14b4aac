"""Dense and sigmoid objects joined into a small model."""

import numpy as np

import gradviz as gv


class Dense:
    def __init__(self, n_in, n_out, rng):
        self.W = rng.normal(size=(n_in, n_out))
        self.b = rng.normal(size=n_out)
        self.dW = np.zeros_like(self.W)
        self.db = np.zeros_like(self.b)

    def forward(self, inputs):
        self.inputs = inputs
        return inputs @ self.W + self.b

    def backward(self, grad_output):
        self.dW = self.inputs.T @ grad_output
        # slip: self.dW = grad_output.T @ self.inputs
        self.db = grad_output.sum(axis=0)
        # slip: self.db = grad_output.mean(axis=0)
        return grad_output @ self.W.T
        # slip: return grad_output @ self.W


class Sigmoid:
    def forward(self, inputs):
        self.out = 1 / (1 + np.exp(-inputs))
        return self.out

    def backward(self, grad_output):
        return grad_output * self.out * (1 - self.out)
        # slip: return grad_output * self.out * 1 - self.out


class Model:
    def __init__(self, rng):
        self.layers = [Dense(3, 3, rng), Sigmoid(), Dense(3, 3, rng), Sigmoid()]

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
    rng = np.random.default_rng(6)
    return gv.check_layer(Model(rng), rng.normal(size=(5, 3)))
