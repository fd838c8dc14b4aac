"""A home-made library of layer objects, chained into a small network."""

import numpy as np

import gradviz as gv


class Dense:
    def __init__(self, n_inputs, n_neurons):
        self.weights = np.random.randn(n_inputs, n_neurons) * 0.7
        self.biases = np.random.randn(1, n_neurons) * 0.1

    def forward(self, inputs):
        self.inputs = inputs
        return inputs @ self.weights + self.biases

    def backward(self, dvalues):
        self.dweights = self.inputs.T @ dvalues
        self.dbiases = np.sum(dvalues, axis=0, keepdims=True)
        # slip: self.dbiases = np.mean(dvalues, axis=0, keepdims=True)
        return dvalues @ self.weights.T
        # slip: return dvalues @ self.dweights.T


class ELU:
    def forward(self, inputs):
        self.inputs = inputs
        self.output = np.where(inputs > 0, inputs, np.exp(inputs) - 1)
        return self.output

    def backward(self, dvalues):
        slope = np.where(self.inputs > 0, 1, self.output + 1)
        # slip: slope = np.where(self.inputs > 0, 1, self.output)
        return dvalues * slope


class Softmax:
    def forward(self, inputs):
        exps = np.exp(inputs - np.max(inputs, axis=1, keepdims=True))
        self.output = exps / np.sum(exps, axis=1, keepdims=True)
        return self.output

    def backward(self, dvalues):
        dinputs = np.zeros_like(dvalues)
        for index, p in enumerate(self.output):
            jacobian = np.diagflat(p) - np.outer(p, p)
            # slip: jacobian = np.diagflat(p) - np.dot(p, p.T)
            dinputs[index] = jacobian @ dvalues[index]
            # slip: dinputs[index] = jacobian @ dvalues[0]
        return dinputs


class Model:
    def __init__(self, *layers):
        self.layers = list(layers)

    def forward(self, X):
        for layer in self.layers:
            X = layer.forward(X)
        return X

    def backward(self, grad):
        for layer in reversed(self.layers):
            grad = layer.backward(grad)
        return grad


def check():
    np.random.seed(21)
    return gv.check_layer(Model(Dense(2, 5), ELU(), Dense(5, 3), Softmax()), np.random.randn(4, 2))
