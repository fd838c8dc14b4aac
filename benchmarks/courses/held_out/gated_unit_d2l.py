"""One GRU step in capital letters (after Dive into Deep Learning)."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gru(X, H, W_xz, W_hz, W_xr, W_hr, W_xh, W_hh):
    Z = sigmoid(X @ W_xz + H @ W_hz)
    R = sigmoid(X @ W_xr + H @ W_hr)
    C = np.tanh(X @ W_xh + (R * H) @ W_hh)
    return Z * H + (1 - Z) * C, (X, H, Z, R, C, W_xz, W_hz, W_xr, W_hr, W_xh, W_hh)


def gru_grad(G, cache):
    X, H, Z, R, C, W_xz, W_hz, W_xr, W_hr, W_xh, W_hh = cache
    dC = G * (1 - Z) * (1 - C**2)
    # slip: dC = G * Z * (1 - C**2)
    dZ = G * (H - C) * Z * (1 - Z)
    # slip: dZ = G * (C - H) * Z * (1 - Z)
    dRH = dC @ W_hh.T
    dR = dRH * H * R * (1 - R)
    # slip: dR = dC * H * R * (1 - R)
    dW_xz, dW_hz = X.T @ dZ, H.T @ dZ
    dW_xr, dW_hr = X.T @ dR, H.T @ dR
    dW_xh = X.T @ dC
    dW_hh = (R * H).T @ dC
    # slip: dW_hh = H.T @ dC
    dX = dZ @ W_xz.T + dR @ W_xr.T + dC @ W_xh.T
    dH = G * Z + dRH * R + dZ @ W_hz.T + dR @ W_hr.T
    # slip: dH = G * Z + dZ @ W_hz.T + dR @ W_hr.T
    return dX, dH, dW_xz, dW_hz, dW_xr, dW_hr, dW_xh, dW_hh


def check():
    rng = np.random.default_rng(14)
    weights = [0.6 * rng.normal(size=(n, 4)) for n in (3, 4, 3, 4, 3, 4)]
    return gv.check_layer(gru, gru_grad, rng.normal(size=(2, 3)), rng.normal(size=(2, 4)), *weights)
