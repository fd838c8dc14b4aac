"""A vanilla RNN over a minibatch of sequences, built from a step function."""

import numpy as np

import gradviz as gv


def rnn_step_forward(x, prev_h, Wx, Wh, b):
    next_h = np.tanh(x.dot(Wx) + prev_h.dot(Wh) + b)
    return next_h, (x, prev_h, Wx, Wh, next_h)


def rnn_step_backward(dnext_h, cache):
    x, prev_h, Wx, Wh, next_h = cache
    da = dnext_h * (1 - next_h**2)
    # slip: da = dnext_h * (1 - prev_h**2)
    dx = da.dot(Wx.T)
    dprev_h = da.dot(Wh.T)
    # slip: dprev_h = da.dot(Wh)
    dWx = x.T.dot(da)
    dWh = prev_h.T.dot(da)
    return dx, dprev_h, dWx, dWh, da.sum(axis=0)


def rnn_forward(x, h0, Wx, Wh, b):
    N, T, _ = x.shape
    h, cache, prev_h = np.zeros((N, T, h0.shape[1])), [], h0
    for t in range(T):
        prev_h, step_cache = rnn_step_forward(x[:, t], prev_h, Wx, Wh, b)
        h[:, t] = prev_h
        cache.append(step_cache)
    return h, cache


def rnn_backward(dh, cache):
    N, T, H = dh.shape
    D = cache[0][0].shape[1]
    dx, dprev_h = np.zeros((N, T, D)), np.zeros((N, H))
    dWx, dWh, db = np.zeros((D, H)), np.zeros((H, H)), np.zeros(H)
    for t in range(T - 1, -1, -1):
        # slip: for t in range(T - 1, 0, -1):
        dnext_h = dh[:, t] + dprev_h
        # slip: dnext_h = dh[:, t]
        dx[:, t], dprev_h, dWx_t, dWh_t, db_t = rnn_step_backward(dnext_h, cache[t])
        dWx += dWx_t
        dWh += dWh_t
        db += db_t
    dh0 = dprev_h
    # slip: dh0 = dnext_h
    return dx, dh0, dWx, dWh, db


def check():
    rng = np.random.default_rng(9)
    shapes = [(2, 4, 3), (2, 5), (3, 5), (5, 5), (5,)]
    return gv.check_layer(rnn_forward, rnn_backward, *[0.5 * rng.normal(size=s) for s in shapes])
