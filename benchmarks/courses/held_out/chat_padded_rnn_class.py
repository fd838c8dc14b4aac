"""An embedding and an RNN over padded messages, which returns the last real state."""

import numpy as np

import gradviz as gv


class Encoder:
    def __init__(self, rng):
        self.E = rng.normal(size=(6, 3))
        self.U = 0.6 * rng.normal(size=(3, 4))
        self.W = 0.6 * rng.normal(size=(4, 4))

    def forward(self, tokens):
        self.tokens = tokens
        self.states, self.fresh = [np.zeros((len(tokens), 4))], []
        for t in range(tokens.shape[1]):
            live = (tokens[:, t] != 0)[:, None]
            s = np.tanh(self.E[tokens[:, t]] @ self.U + self.states[-1] @ self.W)
            self.fresh.append(s)
            self.states.append(np.where(live, s, self.states[-1]))
        return self.states[-1]

    def backward(self, ds):
        self.dE = np.zeros_like(self.E)
        self.dU = np.zeros_like(self.U)
        self.dW = np.zeros_like(self.W)
        for t in reversed(range(self.tokens.shape[1])):
            ids = self.tokens[:, t]
            live = (ids != 0)[:, None]
            delta = ds * live * (1 - self.fresh[t] ** 2)
            # slip: delta = ds * (1 - self.fresh[t] ** 2)
            self.dU += self.E[ids].T @ delta
            # slip: self.dU = self.E[ids].T @ delta
            self.dW += self.states[t].T @ delta
            # slip: self.dW += self.states[t - 1].T @ delta
            np.add.at(self.dE, ids, delta @ self.U.T)
            # slip: self.dE[ids] += delta @ self.U.T
            ds = delta @ self.W.T + ds * ~live
            # slip: ds = delta @ self.W.T


def check():
    tokens = np.array([[1, 4, 2, 5], [1, 3, 0, 0], [2, 4, 5, 0]])
    return gv.check_layer(Encoder(np.random.default_rng(17)), tokens)
