"""A character-level tanh RNN trained by backpropagation through time."""

import numpy as np

import gradviz as gv

text = "to be or"
chars = sorted(set(text))
inputs = [chars.index(ch) for ch in text[:-1]]
targets = [chars.index(ch) for ch in text[1:]]


def lossFun(Wxh, Whh, Why, bh):
    xs, hs, ps = {}, {-1: np.zeros((4, 1))}, {}
    loss = 0
    for t in range(len(inputs)):
        xs[t] = np.zeros((len(chars), 1))
        xs[t][inputs[t]] = 1
        hs[t] = np.tanh(Wxh @ xs[t] + Whh @ hs[t - 1] + bh)
        e = np.exp(Why @ hs[t])
        ps[t] = e / np.sum(e)
        loss -= np.log(ps[t][targets[t], 0])

    dWxh, dWhh, dWhy = np.zeros_like(Wxh), np.zeros_like(Whh), np.zeros_like(Why)
    dbh, dhnext = np.zeros_like(bh), np.zeros((4, 1))
    for t in reversed(range(len(inputs))):
        dy = np.copy(ps[t])
        dy[targets[t]] -= 1
        # slip: dy[inputs[t]] -= 1
        dWhy += dy @ hs[t].T
        dh = Why.T @ dy + dhnext
        # slip: dh = Why.T @ dy
        draw = (1 - hs[t] ** 2) * dh
        dbh += draw
        # slip: dbh += dh
        dWxh += draw @ xs[t].T
        dWhh += draw @ hs[t - 1].T
        # slip: dWhh += draw @ hs[t].T
        dhnext = Whh.T @ draw
        # slip: dhnext += Whh.T @ draw
    return loss, (dWxh, dWhh, dWhy, dbh)


def check():
    np.random.seed(14)
    V = len(chars)
    Wxh, Whh = np.random.randn(4, V) * 0.5, np.random.randn(4, 4) * 0.5
    Why, bh = np.random.randn(V, 4) * 0.5, np.random.randn(4, 1) * 0.1
    return gv.check(lossFun, Wxh, Whh, Why, bh, grad=True)
