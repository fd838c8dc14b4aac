"""One step of an LSTM with peephole connections, after Graves's thesis."""

import numpy as np

import gradviz as gv


def sigmoid(a):
    return 1 / (1 + np.exp(-a))


def cell_forward(x, h_prev, c_prev, W, R, p):
    ai, af, ag, ao = np.split(x @ W + h_prev @ R, 4, axis=1)
    i = sigmoid(ai + p[0] * c_prev)
    f = sigmoid(af + p[1] * c_prev)
    g = np.tanh(ag)
    c = f * c_prev + i * g
    o = sigmoid(ao + p[2] * c)
    return o * np.tanh(c), c, (x, h_prev, c_prev, W, R, p, i, f, g, o, c)


def cell_backward(dh, dc, cache):
    x, h_prev, c_prev, W, R, p, i, f, g, o, c = cache
    do = dh * np.tanh(c) * o * (1 - o)
    # slip: do = dh * c * o * (1 - o)
    ds = dc + dh * o * (1 - np.tanh(c) ** 2) + do * p[2]
    # slip: ds = dc + dh * o * (1 - np.tanh(c) ** 2)
    di = ds * g * i * (1 - i)
    df = ds * c_prev * f * (1 - f)
    # slip: df = dc * c_prev * f * (1 - f)
    dg = ds * i * (1 - g**2)
    da = np.hstack([di, df, dg, do])
    # slip: da = np.hstack([di, df, do, dg])
    dp = np.zeros_like(p)
    dp[0] = np.sum(di * c_prev, axis=0)
    dp[1] = np.sum(df * c_prev, axis=0)
    dp[2] = np.sum(do * c, axis=0)
    # slip: dp[2] = np.sum(do * c_prev, axis=0)
    dc_prev = ds * f + di * p[0] + df * p[1]
    return da @ W.T, da @ R.T, dc_prev, x.T @ da, h_prev.T @ da, dp


def check():
    rng = np.random.default_rng(17)
    x, h, c = rng.normal(size=(2, 4)), rng.normal(size=(2, 3)), rng.normal(size=(2, 3))
    W, R, p = rng.normal(0, 0.5, (4, 12)), rng.normal(0, 0.5, (3, 12)), rng.normal(0, 0.5, (3, 3))
    return gv.check_layer(cell_forward, cell_backward, x, h, c, W, R, p)
