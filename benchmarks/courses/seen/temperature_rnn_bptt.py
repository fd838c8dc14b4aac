"""A vanilla RNN that predicts tomorrow's temperature; BPTT with the double loop of the notes."""

import numpy as np

import gradviz as gv


def forward_pass(U, W, V, xs):
    states = [np.zeros((W.shape[0], 1))]
    preds = []
    for x in xs:
        states.append(np.tanh(U @ x + W @ states[-1]))
        preds.append(V @ states[-1])
    return states, preds


def total_loss(U, W, V, xs, ys):
    _, preds = forward_pass(U, W, V, xs)
    return sum(np.sum((p - y) ** 2) for p, y in zip(preds, ys, strict=True)) / len(xs)


def bptt(U, W, V, xs, ys):
    states, preds = forward_pass(U, W, V, xs)
    dLdU = np.zeros_like(U)
    dLdW = np.zeros_like(W)
    dLdV = np.zeros_like(V)
    for t in range(len(xs)):
        err = 2 * (preds[t] - ys[t]) / len(xs)
        dLdV += err @ states[t + 1].T
        # slip: dLdV += err @ states[t].T
        delta = (V.T @ err) * (1 - states[t + 1] ** 2)
        for k in range(t, -1, -1):
            # slip: for k in range(t, 0, -1):
            dLdU += delta @ xs[k].T
            # slip: dLdU += delta @ xs[t].T
            dLdW += delta @ states[k].T
            delta = (W.T @ delta) * (1 - states[k] ** 2)
            # slip: delta = (W @ delta) * (1 - states[k] ** 2)
            # slip: delta = (W.T @ delta) * (1 - states[k + 1] ** 2)
    return dLdU, dLdW, dLdV, None, None


def check():
    rs = np.random.RandomState(9)
    U, W, V = rs.randn(3, 2) * 0.6, rs.randn(3, 3) * 0.6, rs.randn(1, 3)
    return gv.check(total_loss, U, W, V, rs.randn(5, 2, 1), rs.randn(5, 1, 1), grad=bptt)
