"""Naive convolution with stride 2 and zero padding, NCHW."""

import numpy as np

import gradviz as gv

STRIDE, PAD = 2, 1


def conv_forward(x, w, b):
    N, _, H, W = x.shape
    F, _, K, _ = w.shape
    xp = np.pad(x, ((0, 0), (0, 0), (PAD, PAD), (PAD, PAD)))
    Ho, Wo = (H + 2 * PAD - K) // STRIDE + 1, (W + 2 * PAD - K) // STRIDE + 1
    out = np.zeros((N, F, Ho, Wo))
    for n in range(N):
        for f in range(F):
            for i in range(Ho):
                for j in range(Wo):
                    r, c = i * STRIDE, j * STRIDE
                    out[n, f, i, j] = np.sum(xp[n, :, r : r + K, c : c + K] * w[f]) + b[f]
    return out, (xp, w, b)


def conv_backward(dout, cache):
    xp, w, b = cache
    N, F, Ho, Wo = dout.shape
    K = w.shape[2]
    dxp, dw, db = np.zeros_like(xp), np.zeros_like(w), np.zeros_like(b)
    for n in range(N):
        for f in range(F):
            db[f] += dout[n, f].sum()
            # slip: db[f] = dout[n, f].sum()
            for i in range(Ho):
                for j in range(Wo):
                    r, c = i * STRIDE, j * STRIDE
                    # slip: r, c = i, j
                    up = dout[n, f, i, j]
                    # slip: up = dout[n, f, j, i]
                    dw[f] += up * xp[n, :, r : r + K, c : c + K]
                    dxp[n, :, r : r + K, c : c + K] += up * w[f]
                    # slip: dxp[n, :, r : r + K, c : c + K] += up * w[f, :, ::-1, ::-1]
    dx = dxp[:, :, PAD:-PAD, PAD:-PAD]
    # slip: dx = dxp[:, :, : -2 * PAD, : -2 * PAD]
    return dx, dw, db


def check():
    rng = np.random.default_rng(10)
    x, w = rng.normal(size=(2, 2, 4, 4)), rng.normal(size=(2, 2, 3, 3))
    return gv.check_layer(conv_forward, conv_backward, x, w, rng.normal(size=2))
