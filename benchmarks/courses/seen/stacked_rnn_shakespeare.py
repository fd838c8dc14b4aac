"""Two stacked tanh RNN layers over character embeddings."""

import numpy as np

import gradviz as gv


def rnn(xs, U, W):
    hs = {-1: np.zeros(len(W))}
    for t in range(len(xs)):
        hs[t] = np.tanh(U @ xs[t] + W @ hs[t - 1])
    return np.array([hs[t] for t in range(len(xs))]), hs


def bptt(dhs, xs, hs, U, W):
    dU, dW, dxs = np.zeros_like(U), np.zeros_like(W), np.zeros_like(xs)
    dnext = np.zeros(len(W))
    for t in reversed(range(len(xs))):
        # slip: for t in range(len(xs)):
        draw = (dhs[t] + dnext) * (1 - hs[t] ** 2)
        # slip: draw = dhs[t] * (1 - hs[t] ** 2) + dnext
        dU += np.outer(draw, xs[t])
        dW += np.outer(draw, hs[t - 1])
        # slip: dW += np.outer(draw, hs[t])
        dxs[t] = U.T @ draw
        dnext = W.T @ draw
        # slip: dnext += W.T @ draw
    return dxs, dU, dW


def cross_entropy(logits, targets):
    probs = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    onehot = np.eye(logits.shape[1])[targets]
    return -np.sum(onehot * np.log(probs)), probs - onehot


def loss_fun(C, U1, W1, U2, W2, V, text):
    inputs, targets = text[:-1], text[1:]
    emb = C[inputs]
    low, hs1 = rnn(emb, U1, W1)
    high, hs2 = rnn(low, U2, W2)
    loss, dlogits = cross_entropy(high @ V.T, targets)
    dV = dlogits.T @ high
    dlow, dU2, dW2 = bptt(dlogits @ V, low, hs2, U2, W2)
    demb, dU1, dW1 = bptt(dlow, emb, hs1, U1, W1)
    # slip: demb, dU1, dW1 = bptt(dlow, emb, hs1, U1, W2)
    dC = np.zeros_like(C)
    for t, ix in enumerate(inputs):
        dC[ix] += demb[t]
    return loss, {"C": dC, "U1": dU1, "W1": dW1, "U2": dU2, "W2": dW2, "V": dV}


def check():
    rng = np.random.default_rng(21)
    shapes = [(5, 3), (4, 3), (4, 4), (4, 4), (4, 4), (5, 4)]
    weights = [0.5 * rng.normal(size=s) for s in shapes]
    return gv.check(loss_fun, *weights, np.array([0, 1, 2, 1, 3, 4, 0]), grad=True)
