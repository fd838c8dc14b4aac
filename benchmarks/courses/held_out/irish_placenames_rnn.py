"""A character RNN for place names, trained by backpropagation through time."""

import numpy as np

import gradviz as gv

inputs, targets = [0, 3, 1, 3, 2], [3, 1, 3, 2, 4]


def lossFun(Wxh, Whh, Why, bh, by):
    xs, hs, ps = {}, {-1: np.zeros((4, 1))}, {}
    loss = 0
    for t in range(len(inputs)):
        xs[t] = np.zeros((5, 1))
        xs[t][inputs[t]] = 1
        hs[t] = np.tanh(Wxh @ xs[t] + Whh @ hs[t - 1] + bh)
        e = np.exp(Why @ hs[t] + by)
        ps[t] = e / np.sum(e)
        loss += -np.log(ps[t][targets[t], 0])
    dWxh, dWhh, dWhy = np.zeros_like(Wxh), np.zeros_like(Whh), np.zeros_like(Why)
    dbh, dby, carry = np.zeros_like(bh), np.zeros_like(by), np.zeros((4, 1))
    for t in reversed(range(len(inputs))):
        # slip: for t in range(len(inputs)):
        dy = np.copy(ps[t])
        dy[targets[t]] -= 1
        # slip: dy[inputs[t]] -= 1
        dWhy += dy @ hs[t].T
        dby += dy
        dh = Why.T @ dy + carry
        # slip: dh = Why.T @ dy
        dpre = (1 - hs[t] ** 2) * dh
        dbh += dpre
        dWxh += dpre @ xs[t].T
        dWhh += dpre @ hs[t - 1].T
        # slip: dWhh += dpre @ hs[t].T
        carry = Whh.T @ dpre
        # slip: carry = Whh.T @ dh
    return loss, (dWxh, dWhh, dWhy, dbh, dby)


def check():
    np.random.seed(10)
    shapes = [(4, 5), (4, 4), (5, 4), (4, 1), (5, 1)]
    return gv.check(lossFun, *[0.5 * np.random.randn(*s) for s in shapes], grad=True)
