"""A batched RNN over a sequence, built from step helpers."""

import numpy as np

import gradviz as gv


def step_forward(x, prev_h, Wx, Wh, b):
    next_h = np.tanh(x @ Wx + prev_h @ Wh + b)
    return next_h, (x, prev_h, Wx, Wh, next_h)


def step_backward(dnext_h, cache):
    x, prev_h, Wx, Wh, next_h = cache
    da = dnext_h * (1 - next_h**2)
    # slip: da = dnext_h * (1 - prev_h**2)
    dprev_h = da @ Wh.T
    # slip: dprev_h = da @ Wh
    return da @ Wx.T, dprev_h, x.T @ da, prev_h.T @ da, da.sum(axis=0)


def rnn_forward(x, h0, Wx, Wh, b):
    h, states, caches = h0, [], []
    for t in range(x.shape[1]):
        h, step_cache = step_forward(x[:, t], h, Wx, Wh, b)
        states.append(h)
        caches.append(step_cache)
    return np.stack(states, axis=1), caches


def rnn_backward(dh, cache):
    N, T, H = dh.shape
    D = cache[0][0].shape[1]
    dx, carry = np.zeros((N, T, D)), np.zeros((N, H))
    # slip: dx, carry = np.zeros((N, T, D)), dh[:, -1]
    dWx, dWh, db = np.zeros((D, H)), np.zeros((H, H)), np.zeros(H)
    for t in range(T - 1, -1, -1):
        # slip: for t in range(T - 1, 0, -1):
        dx[:, t], carry, dWx_t, dWh_t, db_t = step_backward(dh[:, t] + carry, cache[t])
        dWx += dWx_t
        dWh += dWh_t
        # slip: dWh = dWh_t
        db += db_t
    return dx, carry, dWx, dWh, db


def check():
    rng = np.random.default_rng(15)
    shapes = [(2, 4, 3), (2, 5), (3, 5), (5, 5), (5,)]
    return gv.check_layer(rnn_forward, rnn_backward, *[0.5 * rng.normal(size=s) for s in shapes])
