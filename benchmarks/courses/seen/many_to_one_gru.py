"""A GRU on concatenated columns that predicts one number from its last state."""

import numpy as np

import gradviz as gv


def sigmoid(a):
    return 1 / (1 + np.exp(-a))


def loss_fn(Wu, Wr, Wc, Wy, xs, y):
    n_a = Wu.shape[0]
    a, tape = np.zeros((n_a, xs.shape[2])), []
    for xt in xs:
        joined = np.vstack([a, xt])
        gu, gr = sigmoid(Wu @ joined), sigmoid(Wr @ joined)
        gated = np.vstack([gr * a, xt])
        cand = np.tanh(Wc @ gated)
        tape.append((a, joined, gated, gu, gr, cand))
        a = gu * cand + (1 - gu) * a
    err = Wy @ a - y
    loss = np.mean(err**2)
    dy = 2 * err / y.shape[1]
    # slip: dy = 2 * err / len(y)
    dWy, da = dy @ a.T, Wy.T @ dy
    dWu, dWr, dWc = np.zeros_like(Wu), np.zeros_like(Wr), np.zeros_like(Wc)
    for a_prev, joined, gated, gu, gr, cand in reversed(tape):
        dcand = da * gu * (1 - cand**2)
        dgu = da * (cand - a_prev) * gu * (1 - gu)
        # slip: dgu = da * (cand - a) * gu * (1 - gu)
        dgated = (Wc.T @ dcand)[:n_a]
        # slip: dgated = (Wc.T @ dcand)[-n_a:]
        dgr = dgated * a_prev * gr * (1 - gr)
        dWc += dcand @ gated.T
        # slip: dWc += dcand @ joined.T
        dWu += dgu @ joined.T
        dWr += dgr @ joined.T
        da = da * (1 - gu) + dgated * gr + (Wu.T @ dgu + Wr.T @ dgr)[:n_a]
        # slip: da += da * (1 - gu) + dgated * gr + (Wu.T @ dgu + Wr.T @ dgr)[:n_a]
    return loss, {"dWu": dWu, "dWr": dWr, "dWc": dWc, "dWy": dWy}


def check():
    rng = np.random.default_rng(16)
    Wu, Wr, Wc = (rng.normal(0, 0.5, (3, 5)) for _ in range(3))
    Wy, xs, y = rng.normal(size=(1, 3)), rng.normal(size=(4, 2, 5)), rng.normal(size=(1, 5))
    return gv.check(loss_fn, Wu, Wr, Wc, Wy, xs, y, grad=True)
