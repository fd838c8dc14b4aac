"""A recurrent layer with an embedding table, for sentences of different lengths."""

import numpy as np

import gradviz as gv


class MaskedRNN:
    def __init__(self, vocab, dim, rng):
        self.emb = rng.normal(0, 0.7, (vocab, dim))
        self.rec = rng.normal(0, 0.6, (dim, dim))
        self.bias = rng.normal(0, 0.2, dim)

    def forward(self, h0, ids):
        self.ids, self.h, self.new = ids, {-1: h0}, {}
        for t in range(ids.shape[1]):
            live = ids[:, [t]] > 0
            self.new[t] = np.tanh(self.emb[ids[:, t]] + self.h[t - 1] @ self.rec + self.bias)
            self.h[t] = live * self.new[t] + (1 - live) * self.h[t - 1]
        return self.h[ids.shape[1] - 1]

    def backward(self, carry):
        self.emb_grad = np.zeros_like(self.emb)
        self.rec_grad = np.zeros_like(self.rec)
        self.bias_grad = np.zeros_like(self.bias)
        for t in reversed(range(self.ids.shape[1])):
            # slip: for t in range(self.ids.shape[1]):
            live = self.ids[:, [t]] > 0
            raw = carry * live * (1 - self.new[t] ** 2)
            # slip: raw = carry * (1 - self.new[t] ** 2)
            self.bias_grad += raw.sum(axis=0)
            self.rec_grad += self.h[t - 1].T @ raw
            # slip: self.rec_grad += raw.T @ self.h[t - 1]
            for row, word in enumerate(self.ids[:, t]):
                self.emb_grad[word] += raw[row]
                # slip: self.emb_grad[word] = raw[row]
            carry = raw @ self.rec.T + (1 - live) * carry
            # slip: carry = raw @ self.rec.T
        return carry


def check():
    rng = np.random.default_rng(28)
    ids = np.array([[2, 1, 4, 2], [3, 1, 0, 0], [4, 2, 3, 0]])
    return gv.check_layer(MaskedRNN(5, 3, rng), rng.normal(0, 0.5, (3, 3)), ids)
