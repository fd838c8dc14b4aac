"""One LSTM step on a joined input, with the names of Olah's essay."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def cell(x, h_old, C_old, W, b):
    hx = np.concatenate([h_old, x], axis=1)
    a_f, a_i, a_C, a_o = np.split(hx @ W + b, 4, axis=1)
    f, i, C_tilde, o = sigmoid(a_f), sigmoid(a_i), np.tanh(a_C), sigmoid(a_o)
    C = f * C_old + i * C_tilde
    return o * np.tanh(C), C, (hx, C_old, W, f, i, C_tilde, o, C)


def cell_backward(dh, dc, cache):
    hx, C_old, W, f, i, C_tilde, o, C = cache
    n = C.shape[1]
    dC = dc + dh * o * (1 - np.tanh(C) ** 2)
    # slip: dC = dc + dh * o * (1 - C**2)
    da_o = dh * np.tanh(C) * o * (1 - o)
    # slip: da_o = dC * np.tanh(C) * o * (1 - o)
    da_f = dC * C_old * f * (1 - f)
    # slip: da_f = dC * C * f * (1 - f)
    da_i = dC * C_tilde * i * (1 - i)
    da_C = dC * i * (1 - C_tilde**2)
    # slip: da_C = dC * i * C_tilde * (1 - C_tilde)
    da = np.concatenate([da_f, da_i, da_C, da_o], axis=1)
    dhx = da @ W.T
    dC_old = dC * f
    # slip: dC_old = dc * f
    return dhx[:, n:], dhx[:, :n], dC_old, hx.T @ da, da.sum(axis=0)


def check():
    rng = np.random.default_rng(18)

    def rand(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(
        cell, cell_backward, rand(2, 4), rand(2, 3), rand(2, 3), rand(7, 12), rand(12)
    )
