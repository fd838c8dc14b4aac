"""Batch norm for feature maps, by flattening to rows and walking the graph backwards."""

import numpy as np

import gradviz as gv


class BatchNorm2d:
    def __init__(self, channels):
        self.gamma = np.random.uniform(0.5, 1.5, channels)
        self.beta = np.random.randn(channels)
        self.eps = 1e-3

    def forward(self, x):
        N, C, H, W = x.shape
        flat = x.transpose(0, 2, 3, 1).reshape(-1, C)
        self.xc = flat - flat.mean(axis=0)
        self.var = np.mean(self.xc**2, axis=0)
        self.std = np.sqrt(self.var + self.eps)
        out = self.gamma * self.xc / self.std + self.beta
        return out.reshape(N, H, W, C).transpose(0, 3, 1, 2)

    def backward(self, dout):
        N, C, H, W = dout.shape
        M = N * H * W
        # slip: M = N
        dflat = dout.transpose(0, 2, 3, 1).reshape(-1, C)
        # slip: dflat = dout.reshape(-1, C)
        self.dbeta = dflat.sum(axis=0)
        self.dgamma = np.sum(dflat * self.xc / self.std, axis=0)
        dxn = dflat * self.gamma
        dxc = dxn / self.std
        dstd = -np.sum(dxn * self.xc, axis=0) / self.std**2
        # slip: dstd = -np.sum(dxn * self.xc, axis=0) / self.var
        dvar = 0.5 * dstd / self.std
        # slip: dvar = 0.5 * dstd / np.sqrt(self.std)
        dxc += 2 * self.xc * dvar / M
        dx = dxc - dxc.sum(axis=0) / M
        return dx.reshape(N, H, W, C).transpose(0, 3, 1, 2)
        # slip: return dx.reshape(N, H, W, C).transpose(0, 3, 2, 1)


def check():
    np.random.seed(24)
    return gv.check_layer(BatchNorm2d(2), 0.3 * np.random.randn(3, 2, 3, 3) + 0.5)
