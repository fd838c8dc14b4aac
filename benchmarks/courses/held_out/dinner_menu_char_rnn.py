"""A character RNN with one-hot columns and states in dicts (after Karpathy)."""

import numpy as np

import gradviz as gv


def loss_fun(Wxh, Whh, Why, bh, inputs, targets):
    xs, hs, ps = {}, {-1: np.zeros_like(bh)}, {}
    loss = 0
    for t in range(len(inputs)):
        xs[t] = np.zeros((Wxh.shape[1], 1))
        xs[t][inputs[t]] = 1
        hs[t] = np.tanh(Wxh @ xs[t] + Whh @ hs[t - 1] + bh)
        e = np.exp(Why @ hs[t])
        ps[t] = e / np.sum(e)
        loss -= np.log(ps[t][targets[t], 0])

    dWxh, dWhh, dWhy = np.zeros_like(Wxh), np.zeros_like(Whh), np.zeros_like(Why)
    dbh, carry = np.zeros_like(bh), np.zeros_like(bh)
    for t in reversed(range(len(inputs))):
        # slip: for t in range(len(inputs)):
        dy = ps[t].copy()
        dy[targets[t]] -= 1
        # slip: dy[inputs[t]] -= 1
        dWhy += dy @ hs[t].T
        dh = Why.T @ dy + carry
        # slip: dh = Why.T @ dy
        da = (1 - hs[t] * hs[t]) * dh
        dbh += da
        dWxh += da @ xs[t].T
        dWhh += da @ hs[t - 1].T
        # slip: dWhh += da @ hs[t].T
        carry = Whh.T @ da
        # slip: carry = Whh.T @ dh
    return loss, (dWxh, dWhh, dWhy, dbh, None, None)


def check():
    rng = np.random.default_rng(12)
    Wxh, Whh, Why, bh = (
        0.5 * rng.normal(size=(4, 5)),
        0.5 * rng.normal(size=(4, 4)),
        0.5 * rng.normal(size=(5, 4)),
        0.1 * rng.normal(size=(4, 1)),
    )
    text = np.array([0, 3, 1, 1, 4, 2])
    return gv.check(loss_fun, Wxh, Whh, Why, bh, text[:-1], text[1:], grad=True)
