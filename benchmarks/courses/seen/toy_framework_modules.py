"""My own little framework: Linear, Softplus and a residual wrapper, chained."""

import numpy as np

import gradviz as gv


class Linear:
    def __init__(self, fan_in, fan_out, rng):
        self.W = rng.normal(0, 0.6, (fan_out, fan_in))
        self.b = rng.normal(0, 0.2, fan_out)

    def forward(self, x):
        self.x = x
        return x @ self.W.T + self.b

    def backward(self, grad):
        self.dW = grad.T @ self.x
        self.db = grad.sum(axis=0)
        # slip: self.db = grad[0]
        return grad @ self.W


class Softplus:
    def forward(self, x):
        self.x = x
        self.y = np.log(1 + np.exp(x))
        return self.y

    def backward(self, grad):
        return grad / (1 + np.exp(-self.x))
        # slip: return grad / (1 + np.exp(-self.y))
        # slip: return grad / (1 + np.exp(self.x))


class Chain:
    def __init__(self, *layers):
        self.layers = list(layers)

    def forward(self, x):
        for layer in self.layers:
            x = layer.forward(x)
        return x

    def backward(self, grad):
        for layer in reversed(self.layers):
            grad = layer.backward(grad)
        return grad


class Residual:
    def __init__(self, body):
        self.body = body

    def forward(self, x):
        return x + self.body.forward(x)

    def backward(self, grad):
        through_body = self.body.backward(grad)
        # slip: through_body = grad * self.body.backward(np.ones_like(grad))
        return grad + through_body
        # slip: return 1 + through_body


def check():
    rng = np.random.default_rng(21)
    block = Residual(Chain(Linear(4, 3, rng), Softplus(), Linear(3, 4, rng)))
    net = Chain(Linear(2, 4, rng), Softplus(), block, Linear(4, 2, rng))
    return gv.check_layer(net, rng.normal(size=(5, 2)))
