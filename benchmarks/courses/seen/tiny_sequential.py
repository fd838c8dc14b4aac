"""Dense, PReLU and dropout layers chained in a container."""

import numpy as np

import gradviz as gv


class Dense:
    def __init__(self, fan_in, fan_out):
        self.weight = np.random.randn(fan_out, fan_in) / np.sqrt(fan_in)
        self.bias = np.random.randn(fan_out) * 0.1

    def forward(self, inp):
        self.inp = inp
        return inp @ self.weight.T + self.bias

    def backward(self, grad):
        self.grad_weight = grad.T @ self.inp
        self.grad_bias = np.sum(grad, axis=0)
        # slip: self.grad_bias = grad[0]
        return grad @ self.weight


class PReLU:
    def __init__(self, width):
        self.slope = np.full(width, 0.25)

    def forward(self, inp):
        self.inp = inp
        return np.where(inp > 0, inp, self.slope * inp)

    def backward(self, grad):
        self.grad_slope = np.sum(grad * np.minimum(self.inp, 0), axis=0)
        # slip: self.grad_slope = np.sum(grad * self.inp, axis=0)
        return np.where(self.inp > 0, grad, self.slope * grad)
        # slip: return np.where(self.inp > 0, grad, self.slope)


class Dropout:
    def __init__(self, rate):
        self.rate = rate

    def forward(self, inp):
        self.keep = np.random.rand(*inp.shape) >= self.rate
        return inp * self.keep / (1 - self.rate)

    def backward(self, grad):
        return grad * self.keep / (1 - self.rate)
        # slip: return grad * self.keep
        # slip: return grad * self.keep / self.rate


class Sequential:
    def __init__(self, *layers):
        self.layers = list(layers)

    def forward(self, inp):
        for layer in self.layers:
            inp = layer.forward(inp)
        return inp

    def backward(self, grad):
        for layer in reversed(self.layers):
            grad = layer.backward(grad)
        return grad


def check():
    np.random.seed(30)
    model = Sequential(Dense(3, 5), PReLU(5), Dropout(0.3), Dense(5, 2))
    return gv.check_layer(model, np.random.randn(6, 3))
