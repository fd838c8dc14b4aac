"""One GRU step with the reset gate after the product, as PyTorch defines it."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gru_forward(x, h, W_i, W_h, b):
    H = h.shape[1]
    gi, gh = x @ W_i + b, h @ W_h
    r = sigmoid(gi[:, :H] + gh[:, :H])
    z = sigmoid(gi[:, H : 2 * H] + gh[:, H : 2 * H])
    hn = gh[:, 2 * H :]
    n = np.tanh(gi[:, 2 * H :] + r * hn)
    return (1 - z) * n + z * h, (x, h, W_i, W_h, r, z, n, hn)


def gru_backward(dnext, cache):
    x, h, W_i, W_h, r, z, n, hn = cache
    dn = dnext * (1 - z) * (1 - n * n)
    dz = dnext * (h - n) * z * (1 - z)
    # slip: dz = dnext * (n - h) * z * (1 - z)
    dr = dn * hn * r * (1 - r)
    # slip: dr = dn * h * r * (1 - r)
    dgi = np.hstack([dr, dz, dn])
    # slip: dgi = np.hstack([dz, dr, dn])
    dgh = np.hstack([dr, dz, dn * r])
    # slip: dgh = np.hstack([dr, dz, dn])
    dh = dgh @ W_h.T + dnext * z
    # slip: dh = dgh @ W_h.T
    return dgi @ W_i.T, dh, x.T @ dgi, h.T @ dgh, dgi.sum(axis=0)


def check():
    rng = np.random.default_rng(16)

    def draw(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(
        gru_forward, gru_backward, draw(2, 4), draw(2, 3), draw(4, 9), draw(3, 9), draw(9)
    )
