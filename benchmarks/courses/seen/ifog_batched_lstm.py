"""A batched LSTM over a sequence, with all four gates in one matrix."""

import numpy as np

import gradviz as gv


def forward(X, WLSTM):
    n, b, _ = X.shape
    d = WLSTM.shape[1] // 4
    h, c = np.zeros((b, d)), np.zeros((b, d))
    Hout, steps = [], []
    for t in range(n):
        Hin = np.hstack([np.ones((b, 1)), X[t], h])
        IFOG = Hin.dot(WLSTM)
        gates = 1.0 / (1.0 + np.exp(-IFOG[:, : 3 * d]))
        i, f, o = gates[:, :d], gates[:, d : 2 * d], gates[:, 2 * d :]
        g = np.tanh(IFOG[:, 3 * d :])
        prevc = c
        c = i * g + f * prevc
        h = o * np.tanh(c)
        Hout.append(h)
        steps.append((Hin, i, f, o, g, prevc, np.tanh(c)))
    return np.stack(Hout), (X, WLSTM, steps)


def backward(dHout, cache):
    X, WLSTM, steps = cache
    n, b, d = dHout.shape
    input_size = X.shape[2]
    dX, dWLSTM = np.zeros(X.shape), np.zeros(WLSTM.shape)
    dhnext, dcnext = np.zeros((b, d)), np.zeros((b, d))
    for t in reversed(range(n)):
        Hin, i, f, o, g, prevc, Ct = steps[t]
        dh = dHout[t] + dhnext
        dc = (1 - Ct**2) * o * dh + dcnext
        # slip: dc = (1 - Ct**2) * (o * dh + dcnext)
        di = g * dc * i * (1 - i)
        df = prevc * dc * f * (1 - f)
        do = Ct * dh * o * (1 - o)
        dg = i * dc * (1 - g**2)
        # slip: dg = i * dc * g * (1 - g)
        dIFOG = np.hstack([di, df, do, dg])
        # slip: dIFOG = np.hstack([di, df, dg, do])
        dWLSTM += Hin.T.dot(dIFOG)
        dHin = dIFOG.dot(WLSTM.T)
        dX[t] = dHin[:, 1 : input_size + 1]
        # slip: dX[t] = dHin[:, :input_size]
        dhnext = dHin[:, input_size + 1 :]
        dcnext = f * dc
        # slip: dcnext = dc
    return dX, dWLSTM


def check():
    np.random.seed(16)
    return gv.check_layer(forward, backward, np.random.randn(4, 2, 2), np.random.randn(6, 12) * 0.6)
