"""An LSTM whose four gates are slices of one array, as a step and a loop."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def cell(x, h, c, Wx, Wh, b):
    a = x.dot(Wx) + h.dot(Wh) + b
    H = h.shape[1]
    i, f, o = sigmoid(a[:, :H]), sigmoid(a[:, H : 2 * H]), sigmoid(a[:, 2 * H : 3 * H])
    g = np.tanh(a[:, 3 * H :])
    c_new = f * c + i * g
    return o * np.tanh(c_new), c_new, (x, h, c, i, f, o, g, c_new, Wx, Wh)


def cell_back(dh, dc, saved):
    x, h, c, i, f, o, g, c_new, Wx, Wh = saved
    # slip: x, h, c, i, f, o, c_new, g, Wx, Wh = saved
    t = np.tanh(c_new)
    # slip: t = np.tanh(c)
    dc = dc + dh * o * (1 - t**2)
    # slip: dc = dh * o * (1 - t**2)
    # slip: dc = dc + dh * (1 - t**2)
    di, df, do, dg = dc * g, dc * c, dh * t, dc * i
    # slip: di, df, do, dg = dc * g, dc * c_new, dh * t, dc * i
    # slip: di, df, do, dg = dc * i, dc * c, dh * t, dc * g
    da = np.hstack([di * i * (1 - i), df * f * (1 - f), do * o * (1 - o), dg * (1 - g**2)])
    # slip: da = np.hstack([di * i * (1 - i), df * f * (1 - f), do * o * (1 - o), dg * g * (1 - g)])
    # slip: da = np.hstack([df * f * (1 - f), di * i * (1 - i), do * o * (1 - o), dg * (1 - g**2)])
    return da.dot(Wx.T), da.dot(Wh.T), dc * f, x.T.dot(da), h.T.dot(da), da.sum(0)
    # slip: return da.dot(Wx.T), da.dot(Wh.T), dc, x.T.dot(da), h.T.dot(da), da.sum(0)


def forward(x, h0, Wx, Wh, b):
    h, c, hs, tape = h0, np.zeros_like(h0), [], []
    for t in range(len(x)):
        h, c, saved = cell(x[t], h, c, Wx, Wh, b)
        hs.append(h)
        tape.append(saved)
    return np.stack(hs), tape


def backward(dhs, tape):
    dx, dWx, dWh, db = [], 0, 0, 0
    dh, dc = np.zeros_like(dhs[0]), np.zeros_like(dhs[0])
    # slip: dh, dc = np.zeros_like(dhs[0]), np.ones_like(dhs[0])
    for t in range(len(tape) - 1, -1, -1):
        dx_t, dh, dc, a, b, c = cell_back(dhs[t] + dh, dc, tape[t])
        # slip: dx_t, dh, dc, a, b, c = cell_back(dhs[t], dc, tape[t])
        # slip: dx_t, dc, dh, a, b, c = cell_back(dhs[t] + dh, dc, tape[t])
        # slip: dx_t, dh, _, a, b, c = cell_back(dhs[t] + dh, dc, tape[t])
        dx.append(dx_t)
        dWx, dWh, db = dWx + a, dWh + b, db + c
        # slip: dWx, dWh, db = dWx + a, b, db + c
    return np.stack(dx[::-1]), dh, dWx, dWh, db
    # slip: return np.stack(dx), dh, dWx, dWh, db


def check():
    rng = np.random.default_rng(32)
    shapes = [(4, 2, 3), (2, 4), (3, 16), (4, 16), (16,)]
    return gv.check_layer(forward, backward, *(rng.normal(0, 0.6, s) for s in shapes))
