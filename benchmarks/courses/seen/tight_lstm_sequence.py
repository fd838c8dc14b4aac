"""LSTM over a whole sequence; the weight gradients are taken once, after the loop."""

import numpy as np

import gradviz as gv


def lstm(X, A, B, b):
    h = c = np.zeros((X.shape[1], len(B)))
    hs, cs, gs = [h], [c], []
    for x in X:
        *s, g = np.split(x @ A + h @ B + b, 4, 1)
        i, f, o = (1 / (1 + np.exp(-v)) for v in s)
        g = np.tanh(g)
        c = f * c + i * g
        h = o * np.tanh(c)
        hs, cs, gs = [*hs, h], [*cs, c], [*gs, (i, f, o, g)]
    return np.stack(hs[1:]), (X, A, B, np.stack(hs), cs, gs)


def lstm_grad(dH, cache):
    X, A, B, hs, cs, gs = cache
    D, dh, dc = np.zeros((*X.shape[:2], B.shape[1])), 0, 0
    for t in reversed(range(len(X))):
        (i, f, o, g), tc = gs[t], np.tanh(cs[t + 1])
        # slip: (i, f, o, g), tc = gs[t], np.tanh(cs[t])
        dh = dh + dH[t]
        dc = dc + dh * o * (1 - tc * tc)
        # slip: dc = dh * o * (1 - tc * tc)
        J = np.hstack([i * (1 - i), f * (1 - f), o * (1 - o), 1 - g * g])
        D[t] = J * np.hstack([dc * g, dc * cs[t], dh * tc, dc * i])
        # slip: D[t] = J * np.hstack([dc * i, dc * cs[t], dh * tc, dc * g])
        dh, dc = D[t] @ B.T, dc * f
        # slip: dh, dc = D[t] @ B.T, dc
    dB = np.einsum("tnh,tnk->hk", hs[:-1], D)
    # slip: dB = np.einsum("tnh,tnk->hk", hs[1:], D)
    return D @ A.T, np.einsum("tnd,tnk->dk", X, D), dB, D.sum((0, 1))


def check():
    r = np.random.RandomState(12).randn
    return gv.check_layer(lstm, lstm_grad, r(4, 2, 2), r(2, 12) / 2, r(3, 12) / 2, r(12) / 2)
