"""Dense softplus layers on columns that take their gradient step inside backward."""

import numpy as np

import gradviz as gv


class Dense:
    def __init__(self, n_in, n_out, rng):
        self.weights = rng.normal(size=(n_out, n_in))
        self.bias = rng.normal(size=(n_out, 1))

    def forward(self, inputs):
        self.inputs = inputs
        self.net = self.weights @ inputs + self.bias
        self.output = np.log(1 + np.exp(self.net))
        return self.output

    def backward(self, error, learning_rate):
        delta = error / (1 + np.exp(-self.net))
        # slip: delta = error / (1 + np.exp(-self.output))
        # slip: delta = error / (1 + np.exp(self.net))
        self.weights_grad = delta @ self.inputs.T
        # slip: self.weights_grad = error @ self.inputs.T
        self.bias_grad = delta.sum(axis=1, keepdims=True)
        # slip: self.bias_grad = delta.sum(axis=0).reshape(-1, 1)
        old_weights = self.weights.copy()
        # slip: old_weights = self.weights
        self.weights -= learning_rate * self.weights_grad
        self.bias -= learning_rate * self.bias_grad
        return old_weights.T @ delta


class Network:
    def __init__(self, rng):
        self.layers = [Dense(3, 4, rng), Dense(4, 4, rng)]

    def forward(self, x):
        for layer in self.layers:
            x = layer.forward(x)
        return x

    def backward(self, error, learning_rate):
        for layer in reversed(self.layers):
            error = layer.backward(error, learning_rate)
        return error


def check():
    rng = np.random.default_rng(30)
    return gv.check_layer(Network(rng), rng.normal(size=(3, 4)))
