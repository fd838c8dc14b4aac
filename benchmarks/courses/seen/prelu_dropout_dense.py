"""A dense layer with a learned PReLU slope and inverted dropout."""

import numpy as np

import gradviz as gv


class DensePReLU:
    def __init__(self, n_in, n_out, p_drop, rng):
        self.W = rng.normal(size=(n_in, n_out))
        self.b = rng.normal(size=n_out)
        self.alpha = rng.uniform(0.1, 0.3, n_out)
        self.p_drop = p_drop

    def forward(self, x):
        self.x = x
        self.z = x @ self.W + self.b
        self.mask = np.random.default_rng(5).random(self.z.shape) > self.p_drop
        a = np.where(self.z > 0, self.z, self.alpha * self.z)
        return a * self.mask / (1 - self.p_drop)

    def backward(self, grad_out):
        grad_a = grad_out * self.mask / (1 - self.p_drop)
        # slip: grad_a = grad_out * self.mask
        # slip: grad_a = grad_out * self.mask / self.p_drop
        self.grad_alpha = np.sum(grad_a * np.minimum(self.z, 0), axis=0)
        # slip: self.grad_alpha = np.sum(grad_a * (self.z < 0), axis=0)
        grad_z = grad_a * np.where(self.z > 0, 1, self.alpha)
        # slip: grad_z = grad_a * np.where(self.z > 0, 1, 0.01)
        self.grad_W = self.x.T @ grad_z
        self.grad_b = grad_z.sum(axis=0)
        # slip: self.grad_b = grad_a.sum(axis=0)
        return grad_z @ self.W.T


def check():
    rng = np.random.default_rng(5)
    return gv.check_layer(DensePReLU(4, 5, 0.3, rng), rng.normal(size=(6, 4)))
