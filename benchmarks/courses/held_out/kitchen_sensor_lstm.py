"""An LSTM over a sequence of sensor readings, with the four gates in one matrix."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def lstm_forward(x, h0, Wx, Wh, b):
    H = h0.shape[1]
    h, c = h0, np.zeros(h0.shape)
    outs, steps = [], []
    for t in range(x.shape[1]):
        a = x[:, t] @ Wx + h @ Wh + b
        i, f, o = sigmoid(a[:, :H]), sigmoid(a[:, H : 2 * H]), sigmoid(a[:, 2 * H : 3 * H])
        g = np.tanh(a[:, 3 * H :])
        next_c = f * c + i * g
        steps.append((h, c, i, f, o, g, next_c))
        h, c = o * np.tanh(next_c), next_c
        outs.append(h)
    return np.stack(outs, axis=1), (x, Wx, Wh, steps)


def lstm_backward(dout, cache):
    x, Wx, Wh, steps = cache
    dx, dWx, dWh = np.zeros_like(x), np.zeros_like(Wx), np.zeros_like(Wh)
    db = np.zeros(Wh.shape[1])
    dprev_h, dprev_c = 0, 0
    for t in range(x.shape[1] - 1, -1, -1):
        # slip: for t in range(x.shape[1] - 1, 0, -1):
        prev_h, prev_c, i, f, o, g, next_c = steps[t]
        dh = dout[:, t] + dprev_h
        dc = dprev_c + dh * o * (1 - np.tanh(next_c) ** 2)
        # slip: dc = dprev_c + dh * o * (1 - next_c**2)
        di = dc * g * i * (1 - i)
        df = dc * prev_c * f * (1 - f)
        # slip: df = dc * next_c * f * (1 - f)
        do = dh * np.tanh(next_c) * o * (1 - o)
        dg = dc * i * (1 - g**2)
        da = np.hstack([di, df, do, dg])
        # slip: da = np.hstack([di, df, dg, do])
        dx[:, t] = da @ Wx.T
        dWx += x[:, t].T @ da
        dWh += prev_h.T @ da
        db += da.sum(axis=0)
        dprev_h = da @ Wh.T
        dprev_c = dc * f
        # slip: dprev_c = dc
    return dx, dprev_h, dWx, dWh, db


def check():
    np.random.seed(7)
    shapes = [(2, 4, 3), (2, 3), (3, 12), (3, 12), (12,)]
    return gv.check_layer(lstm_forward, lstm_backward, *[0.6 * np.random.randn(*s) for s in shapes])
