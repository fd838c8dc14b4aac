"""A deep network of layer objects, run in reverse (after Saito, Deep Learning from Scratch)."""

import numpy as np

import gradviz as gv


class Affine:
    def __init__(self, n_in, n_out, rng):
        self.W = 0.7 * rng.normal(size=(n_in, n_out))
        self.b = 0.1 * rng.normal(size=n_out)

    def forward(self, x):
        self.x = x
        return np.dot(x, self.W) + self.b

    def backward(self, dout):
        self.dW = np.dot(self.x.T, dout)
        # slip: self.dW = np.dot(self.x.T, dout) / len(dout)
        self.db = np.sum(dout, axis=0)
        # slip: self.db = dout[0]
        return np.dot(dout, self.W.T)
        # slip: return np.dot(dout, self.dW.T)


class LeakyRelu:
    def forward(self, x):
        self.mask = x <= 0
        return np.where(self.mask, 0.1 * x, x)

    def backward(self, dout):
        dx = dout.copy()
        dx[self.mask] *= 0.1
        # slip: dx[self.mask] = 0.1
        return dx


class Sigmoid:
    def forward(self, x):
        self.out = 1 / (1 + np.exp(-x))
        return self.out

    def backward(self, dout):
        return dout * self.out * (1.0 - self.out)
        # slip: return dout * self.out * 1.0 - self.out


class Network:
    def __init__(self, rng):
        self.layers = [
            Affine(3, 5, rng),
            LeakyRelu(),
            Affine(5, 4, rng),
            Sigmoid(),
            Affine(4, 2, rng),
        ]

    def forward(self, x):
        for layer in self.layers:
            x = layer.forward(x)
        return x

    def backward(self, dout):
        for layer in reversed(self.layers):
            dout = layer.backward(dout)
        return dout


def check():
    rng = np.random.default_rng(28)
    return gv.check_layer(Network(rng), rng.normal(size=(6, 3)))
