"""One GRU step on a batch of joystick readings."""

import numpy as np

import gradviz as gv


def sigm(v):
    return 1.0 / (1.0 + np.exp(-v))


def gru_step(x, h, Wz, Uz, Wr, Ur, Wn, Un):
    z = sigm(x @ Wz + h @ Uz)
    r = sigm(x @ Wr + h @ Ur)
    n = np.tanh(x @ Wn + (r * h) @ Un)
    return (1 - z) * h + z * n, (x, h, Wz, Uz, Wr, Ur, Wn, Un, z, r, n)


def gru_step_back(d_new, cache):
    x, h, Wz, Uz, Wr, Ur, Wn, Un, z, r, n = cache
    d_n = d_new * z * (1 - n * n)
    # slip: d_n = d_new * (1 - z) * (1 - n * n)
    d_z = d_new * (n - h) * z * (1 - z)
    # slip: d_z = d_new * n * z * (1 - z)
    d_rh = d_n @ Un.T
    d_r = d_rh * h * r * (1 - r)
    # slip: d_r = d_rh * h * sigm(r) * (1 - sigm(r))
    d_Un = (r * h).T @ d_n
    # slip: d_Un = h.T @ d_n
    d_x = d_z @ Wz.T + d_r @ Wr.T + d_n @ Wn.T
    d_h = d_new * (1 - z) + d_rh * r + d_z @ Uz.T + d_r @ Ur.T
    # slip: d_h = d_new * (1 - z) + d_rh + d_z @ Uz.T + d_r @ Ur.T
    return d_x, d_h, x.T @ d_z, h.T @ d_z, x.T @ d_r, h.T @ d_r, x.T @ d_n, d_Un


def check():
    rng = np.random.default_rng(33)
    x, h = rng.normal(size=(2, 3)), rng.normal(size=(2, 4))
    weights = [0.6 * rng.normal(size=(rows, 4)) for rows in (3, 4, 3, 4, 3, 4)]
    return gv.check_layer(gru_step, gru_step_back, x, h, *weights)
