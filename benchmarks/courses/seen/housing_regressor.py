"""A three-layer regression network as a class, with ELU and softplus."""

import numpy as np

import gradviz as gv


class Regressor:
    def __init__(self, rng):
        self.w_in = rng.normal(size=(3, 5)) * 0.7
        self.w_mid = rng.normal(size=(5, 5)) * 0.5
        self.w_out = rng.normal(size=(5, 2)) * 0.5
        self.b_mid = rng.normal(size=5) * 0.1

    def forward(self, features):
        self.features = features
        self.net1 = features @ self.w_in
        self.act1 = np.where(self.net1 > 0, self.net1, np.exp(self.net1) - 1)
        self.net2 = self.act1 @ self.w_mid + self.b_mid
        self.act2 = np.log(1 + np.exp(self.net2))
        return self.act2 @ self.w_out

    def backward(self, err):
        self.w_out_grad = self.act2.T @ err
        # slip: self.w_out_grad = self.act1.T @ err
        err2 = (err @ self.w_out.T) / (1 + np.exp(-self.net2))
        # slip: err2 = (err @ self.w_out.T) / (1 + np.exp(self.net2))
        self.w_mid_grad = self.act1.T @ err2
        # slip: self.w_mid_grad = err2.T @ self.act1
        self.b_mid_grad = err2.sum(0)
        back = err2 @ self.w_mid.T
        # slip: back = err2 @ self.w_mid
        err1 = back * np.where(self.net1 > 0, 1, self.act1 + 1)
        # slip: err1 = back * np.where(self.net1 > 0, 1, self.act1)
        self.w_in_grad = self.features.T @ err1
        return err1 @ self.w_in.T


def check():
    rng = np.random.default_rng(4)
    return gv.check_layer(Regressor(rng), rng.normal(size=(6, 3)))
