"""Batch normalisation as a class, in the manner of Deep Learning from Scratch."""

import numpy as np

import gradviz as gv


class BatchNormalization:
    def __init__(self, gamma, beta):
        self.gamma = gamma
        self.beta = beta

    def forward(self, x):
        self.batch_size = x.shape[0]
        self.xc = x - x.mean(axis=0)
        self.var = np.mean(self.xc**2, axis=0)
        self.std = np.sqrt(self.var + 1e-5)
        self.xn = self.xc / self.std
        return self.gamma * self.xn + self.beta

    def backward(self, dout):
        self.dbeta = dout.sum(axis=0)
        self.dgamma = np.sum(self.xn * dout, axis=0)
        # slip: self.dgamma = np.sum(self.xc * dout, axis=0)
        dxn = self.gamma * dout
        dxc = dxn / self.std
        dstd = -np.sum(dxn * self.xc / self.std**2, axis=0)
        # slip: dstd = np.sum(dxn * self.xc / self.std**2, axis=0)
        dvar = 0.5 * dstd / self.std
        # slip: dvar = 0.5 * dstd / np.sqrt(self.var)
        dxc += (2.0 / self.batch_size) * self.xc * dvar
        # slip: dxc = (2.0 / self.batch_size) * self.xc * dvar
        dmu = np.sum(dxc, axis=0)
        dx = dxc - dmu / self.batch_size
        # slip: dx = dxc - dmu
        return dx


def check():
    rng = np.random.default_rng(6)

    def rand(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(BatchNormalization(1 + rand(4), rand(4)), rand(6, 4))
