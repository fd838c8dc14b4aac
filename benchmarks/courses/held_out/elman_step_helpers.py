"""An RNN over a batch, built from step helpers (after CS231n)."""

import numpy as np

import gradviz as gv


def step_forward(x, prev_h, Wx, Wh, b):
    next_h = np.tanh(x.dot(Wx) + prev_h.dot(Wh) + b)
    return next_h, (x, prev_h, Wx, Wh, next_h)


def step_backward(dnext_h, cache):
    x, prev_h, Wx, Wh, next_h = cache
    da = dnext_h * (1 - next_h**2)
    # slip: da = dnext_h * (1 - prev_h**2)
    dprev_h = da.dot(Wh.T)
    # slip: dprev_h = da.dot(Wh)
    return da.dot(Wx.T), dprev_h, x.T.dot(da), prev_h.T.dot(da), da.sum(axis=0)


def rnn_forward(x, h0, Wx, Wh, b):
    states, caches, h = [], [], h0
    for t in range(x.shape[1]):
        h, step_cache = step_forward(x[:, t], h, Wx, Wh, b)
        states.append(h)
        caches.append(step_cache)
    return np.stack(states, axis=1), caches


def rnn_backward(dh, cache):
    n, T, H = dh.shape
    D = cache[0][0].shape[1]
    dx, dprev = np.zeros((n, T, D)), np.zeros((n, H))
    dWx, dWh, db = np.zeros((D, H)), np.zeros((H, H)), np.zeros(H)
    for t in range(T - 1, -1, -1):
        # slip: for t in range(T - 1, 0, -1):
        dx[:, t], dprev, dWx_t, dWh_t, db_t = step_backward(dh[:, t] + dprev, cache[t])
        # slip: dx[:, t], dprev, dWx_t, dWh_t, db_t = step_backward(dh[:, t] + dprev, cache[t - 1])
        dWx += dWx_t
        dWh += dWh_t
        db += db_t
        # slip: db = db_t
    return dx, dprev, dWx, dWh, db


def check():
    rng = np.random.default_rng(13)
    x, h0 = rng.normal(size=(2, 4, 3)), 0.5 * rng.normal(size=(2, 5))
    Wx, Wh, b = (
        0.5 * rng.normal(size=(3, 5)),
        0.4 * rng.normal(size=(5, 5)),
        0.1 * rng.normal(size=5),
    )
    return gv.check_layer(rnn_forward, rnn_backward, x, h0, Wx, Wh, b)
