"""Padded, strided convolution with loops over output positions (after Michigan EECS 498)."""

import numpy as np

import gradviz as gv


def conv_forward(x, w, b, conv_param):
    s, p = conv_param["stride"], conv_param["pad"]
    F, _, HH, WW = w.shape
    xp = np.pad(x, ((0, 0), (0, 0), (p, p), (p, p)))
    Ho = (xp.shape[2] - HH) // s + 1
    Wo = (xp.shape[3] - WW) // s + 1
    out = np.zeros((len(x), F, Ho, Wo))
    for n in range(len(x)):
        for f in range(F):
            for i in range(Ho):
                for j in range(Wo):
                    patch = xp[n, :, i * s : i * s + HH, j * s : j * s + WW]
                    out[n, f, i, j] = np.sum(patch * w[f]) + b[f]
    return out, (xp, w, s, p)


def conv_backward(dout, cache):
    xp, w, s, p = cache
    F, _, HH, WW = w.shape
    dxp, dw = np.zeros_like(xp), np.zeros_like(w)
    db = dout.sum(axis=(0, 2, 3))
    # slip: db = dout.sum(axis=(1, 2, 3))
    for n in range(len(xp)):
        for f in range(F):
            for i in range(dout.shape[2]):
                for j in range(dout.shape[3]):
                    top, left = i * s, j * s
                    # slip: top, left = i, j
                    g = dout[n, f, i, j]
                    dw[f] += g * xp[n, :, top : top + HH, left : left + WW]
                    # slip: dw[f] = g * xp[n, :, top : top + HH, left : left + WW]
                    dxp[n, :, top : top + HH, left : left + WW] += g * w[f]
                    # slip: dxp[n, :, top : top + HH, left : left + WW] += g * w[f, :, ::-1, ::-1]
    dx = dxp[:, :, p:-p, p:-p]
    # slip: dx = dxp[:, :, : -2 * p, : -2 * p]
    return dx, dw, db


def check():
    rng = np.random.default_rng(9)
    x, w, b = rng.normal(size=(2, 2, 5, 5)), rng.normal(size=(2, 2, 3, 3)), rng.normal(size=2)
    return gv.check_layer(conv_forward, conv_backward, x, w, b, {"stride": 2, "pad": 1})
