"""A character RNN with the U, V, W of Goodfellow, Bengio and Courville, chapter 10."""

import numpy as np

import gradviz as gv


def bptt(U, W, V, b, c, inputs, targets):
    h, y_hat = {-1: np.zeros(len(W))}, {}
    L = 0.0
    for t in range(len(inputs)):
        h[t] = np.tanh(b + W @ h[t - 1] + U[:, inputs[t]])
        o = c + V @ h[t]
        y_hat[t] = np.exp(o) / np.sum(np.exp(o))
        L = L - np.log(y_hat[t][targets[t]])
    dU, dW, dV, db, dc = (np.zeros_like(p) for p in (U, W, V, b, c))
    da = np.zeros(len(W))
    for t in reversed(range(len(inputs))):
        # slip: for t in range(len(inputs)):
        do = y_hat[t].copy()
        do[targets[t]] -= 1
        # slip: do[inputs[t]] -= 1
        dc += do
        dV += np.outer(do, h[t])
        dh = V.T @ do + W.T @ da
        # slip: dh = V.T @ do + W @ da
        da = (1 - h[t] ** 2) * dh
        db += da
        dW += np.outer(da, h[t - 1])
        # slip: dW += np.outer(da, h[t])
        dU[:, inputs[t]] += da
        # slip: dU[:, inputs[t]] = da
    return L, {"U": dU, "W": dW, "V": dV, "b": db, "c": dc}


def check():
    rng = np.random.default_rng(14)

    def rand(*shape):
        return 0.7 * rng.standard_normal(shape)

    inputs, targets = [0, 1, 2, 2, 3], [1, 2, 2, 3, 0]
    return gv.check(
        bptt, rand(3, 4), rand(3, 3), rand(4, 3), rand(3), rand(4), inputs, targets, grad=True
    )
