"""One LSTM step whose activations are split into i, f, o and g chunks."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def lstm_step_forward(x, prev_h, prev_c, Wx, Wh, b):
    ai, af, ao, ag = np.split(x @ Wx + prev_h @ Wh + b, 4, axis=1)
    i, f, o, g = sigmoid(ai), sigmoid(af), sigmoid(ao), np.tanh(ag)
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
    return da @ Wx.T, da @ Wh.T, dprev_c, x.T @ da, prev_h.T @ da, da.sum(axis=0)


def check():
    rng = np.random.default_rng(111)
    N, D, H = 2, 4, 3
    shapes = [(N, D), (N, H), (N, H), (D, 4 * H), (H, 4 * H), (4 * H,)]
    args = [0.7 * rng.normal(size=s) for s in shapes]
    return gv.check_layer(lstm_step_forward, lstm_step_backward, *args)
