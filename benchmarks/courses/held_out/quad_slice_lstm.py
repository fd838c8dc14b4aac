"""One LSTM step with the four gates in one matrix."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def lstm_step_forward(x, prev_h, prev_c, Wx, Wh, b):
    H = prev_h.shape[1]
    a = x.dot(Wx) + prev_h.dot(Wh) + b
    i, f = sigmoid(a[:, :H]), sigmoid(a[:, H : 2 * H])
    o, g = sigmoid(a[:, 2 * H : 3 * H]), np.tanh(a[:, 3 * H :])
    next_c = f * prev_c + i * g
    next_h = o * np.tanh(next_c)
    return next_h, next_c, (x, prev_h, prev_c, Wx, Wh, i, f, o, g, next_c)


def lstm_step_backward(dnext_h, dnext_c, cache):
    x, prev_h, prev_c, Wx, Wh, i, f, o, g, next_c = cache
    dc = dnext_c + dnext_h * o * (1 - np.tanh(next_c) ** 2)
    # slip: dc = dnext_c + dnext_h * o * (1 - next_c**2)
    dprev_c = dc * f
    # slip: dprev_c = dnext_c * f
    dai = dc * g * i * (1 - i)
    daf = dc * prev_c * f * (1 - f)
    # slip: daf = dc * next_c * f * (1 - f)
    dao = dnext_h * np.tanh(next_c) * o * (1 - o)
    dag = dc * i * (1 - g**2)
    # slip: dag = dc * i * g * (1 - g)
    da = np.hstack((dai, daf, dao, dag))
    # slip: da = np.hstack((dai, daf, dag, dao))
    return da.dot(Wx.T), da.dot(Wh.T), dprev_c, x.T.dot(da), prev_h.T.dot(da), da.sum(0)


def check():
    np.random.seed(19)
    shapes = [(2, 4), (2, 3), (2, 3), (4, 12), (3, 12), (12,)]
    args = [0.7 * np.random.randn(*s) for s in shapes]
    return gv.check_layer(lstm_step_forward, lstm_step_backward, *args)
