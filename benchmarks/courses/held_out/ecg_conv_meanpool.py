"""A 1-D convolution, tanh and mean pooling for heartbeats, as one class."""

import numpy as np

import gradviz as gv


class ConvBlock:
    def __init__(self, n_filters, width, rng):
        self.kernels = 0.5 * rng.normal(size=(n_filters, width))
        self.bias = 0.1 * rng.normal(size=n_filters)

    def forward(self, signal):
        self.signal = signal
        n_filters, width = self.kernels.shape
        steps = len(signal) - width + 1
        z = np.zeros((n_filters, steps))
        for t in range(steps):
            z[:, t] = self.kernels @ signal[t : t + width] + self.bias
        self.act = np.tanh(z)
        return self.act.reshape(n_filters, -1, 2).mean(axis=2)

    def backward(self, error):
        width = self.kernels.shape[1]
        spread = np.repeat(error, 2, axis=1) / 2
        # slip: spread = np.tile(error, (1, 2)) / 2
        # slip: spread = np.repeat(error, 2, axis=1)
        delta = spread * (1 - self.act**2)
        # slip: delta = spread * (1 - self.act) ** 2
        self.kernels_grad = np.zeros_like(self.kernels)
        self.bias_grad = delta.sum(axis=1)
        signal_grad = np.zeros_like(self.signal)
        for t in range(delta.shape[1]):
            # slip: for t in range(len(self.signal) - width):
            self.kernels_grad += np.outer(delta[:, t], self.signal[t : t + width])
            signal_grad[t : t + width] += delta[:, t] @ self.kernels
            # slip: signal_grad[t : t + width] += spread[:, t] @ self.kernels
        return signal_grad


def check():
    rng = np.random.default_rng(11)
    return gv.check_layer(ConvBlock(2, 3, rng), rng.normal(size=10))
