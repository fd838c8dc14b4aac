"""Spam filter: masked mean of word embeddings, dropout and a two-layer head."""

import numpy as np

import gradviz as gv


class MeanEmbedding:
    def __init__(self, vocab, dim, rng):
        self.table = rng.normal(size=(vocab, dim))

    def forward(self, ids):
        self.ids, self.real = ids, ids != 0
        self.lengths = self.real.sum(axis=1, keepdims=True)
        return (self.table[ids] * self.real[:, :, None]).sum(axis=1) / self.lengths

    def backward(self, grad):
        self.grad_table = np.zeros_like(self.table)
        per_word = grad / self.lengths
        # slip: per_word = grad / self.ids.shape[1]
        for n, message in enumerate(self.ids):
            for word in message[self.real[n]]:
                # slip: for word in message:
                self.grad_table[word] += per_word[n]


class Dropout:
    def __init__(self, rate):
        self.rate = rate

    def forward(self, x):
        self.keep = np.random.default_rng(0).random(x.shape) > self.rate
        return x * self.keep / (1 - self.rate)

    def backward(self, grad):
        return grad * self.keep / (1 - self.rate)
        # slip: return grad * self.keep


class Head:
    def __init__(self, dim, width, rng):
        self.w1, self.b1 = rng.normal(size=(dim, width)), rng.normal(size=width)
        self.w2 = rng.normal(size=(width, 2))

    def forward(self, x):
        self.x, self.z = x, x @ self.w1 + self.b1
        self.a = 1 / (1 + np.exp(-self.z))
        return self.a @ self.w2

    def backward(self, grad):
        self.grad_w2 = self.a.T @ grad
        delta = grad @ self.w2.T * self.a * (1 - self.a)
        # slip: delta = grad @ self.w2.T * self.z * (1 - self.z)
        self.grad_w1, self.grad_b1 = self.x.T @ delta, delta.sum(axis=0)
        return delta @ self.w1.T
        # slip: return delta @ self.w1


class SpamFilter:
    def __init__(self, rng):
        self.layers = [MeanEmbedding(6, 4, rng), Dropout(0.25), Head(4, 4, rng)]

    def forward(self, ids):
        out = ids
        for layer in self.layers:
            out = layer.forward(out)
        return out

    def backward(self, grad):
        for layer in self.layers[::-1]:
            grad = layer.backward(grad)


def check():
    ids = np.array([[1, 4, 4, 0], [2, 5, 0, 0], [3, 1, 2, 5]])
    return gv.check_layer(SpamFilter(np.random.default_rng(29)), ids)
