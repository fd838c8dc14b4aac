"""An RNN over a padded batch, built from step helpers, that freezes finished sequences."""

import numpy as np

import gradviz as gv


def step_backward(dnext_h, cache):
    x, prev_h, Wx, Wh, next_h = cache
    da = dnext_h * (1 - next_h**2)
    # slip: da = dnext_h * (1 - np.tanh(next_h) ** 2)
    return da @ Wx.T, da @ Wh.T, x.T @ da, prev_h.T @ da


def rnn_forward(x, h0, Wx, Wh, lengths):
    h, states, caches = h0, [], []
    for t in range(x.shape[1]):
        live = (t < lengths)[:, None]
        new = np.tanh(x[:, t] @ Wx + h @ Wh)
        caches.append((live, (x[:, t], h, Wx, Wh, new)))
        h = live * new + (1 - live) * h
        states.append(h)
    return np.stack(states, axis=1), (x, Wx, Wh, caches)


def rnn_backward(dh, cache):
    x, Wx, Wh, caches = cache
    dx, dWx, dWh = np.zeros_like(x), np.zeros_like(Wx), np.zeros_like(Wh)
    carry = np.zeros_like(dh[:, 0])
    for t in range(x.shape[1] - 1, -1, -1):
        live, step_cache = caches[t]
        total = dh[:, t] + carry
        # slip: total = dh[:, t]
        dx[:, t], dprev, dWx_t, dWh_t = step_backward(total * live, step_cache)
        # slip: dx[:, t], dprev, dWx_t, dWh_t = step_backward(total, step_cache)
        carry = dprev + total * (1 - live)
        # slip: carry = dprev
        dWx += dWx_t
        dWh += dWh_t
        # slip: dWh = dWh_t
    return dx, carry, dWx, dWh


def check():
    rng = np.random.default_rng(14)
    x, h0 = rng.normal(size=(3, 4, 2)), rng.normal(0, 0.5, (3, 4))
    Wx, Wh = rng.normal(0, 0.5, (2, 4)), rng.normal(0, 0.5, (4, 4))
    return gv.check_layer(rnn_forward, rnn_backward, x, h0, Wx, Wh, np.array([4, 2, 3]))
