"""A padded, strided convolution of galaxy images, in four loops."""

import numpy as np

import gradviz as gv

STRIDE, PAD = 2, 1


def conv_forward(x, w, b):
    N, _, H, W = x.shape
    F, _, HH, WW = w.shape
    xp = np.pad(x, ((0, 0), (0, 0), (PAD, PAD), (PAD, PAD)))
    Ho, Wo = 1 + (H + 2 * PAD - HH) // STRIDE, 1 + (W + 2 * PAD - WW) // STRIDE
    out = np.zeros((N, F, Ho, Wo))
    for n in range(N):
        for f in range(F):
            for i in range(Ho):
                for j in range(Wo):
                    r, c = i * STRIDE, j * STRIDE
                    out[n, f, i, j] = np.sum(xp[n, :, r : r + HH, c : c + WW] * w[f]) + b[f]
    return out, (xp, w)


def conv_backward(dout, cache):
    xp, w = cache
    N, F, Ho, Wo = dout.shape
    HH, WW = w.shape[2:]
    dxp, dw, db = np.zeros_like(xp), np.zeros_like(w), np.zeros(F)
    for n in range(N):
        for f in range(F):
            db[f] += dout[n, f].sum()
            # slip: db[f] = dout[n, f].sum()
            for i in range(Ho):
                for j in range(Wo):
                    r, c = i * STRIDE, j * STRIDE
                    # slip: r, c = i, j
                    dw[f] += xp[n, :, r : r + HH, c : c + WW] * dout[n, f, i, j]
                    # slip: dw[f] += xp[n, :, r : r + HH, c : c + WW] * dout[n, f, j, i]
                    dxp[n, :, r : r + HH, c : c + WW] += w[f] * dout[n, f, i, j]
                    # slip: dxp[n, :, r:r + HH, c:c + WW] += w[f, :, ::-1, ::-1] * dout[n, f, i, j]
    dx = dxp[:, :, PAD:-PAD, PAD:-PAD]
    # slip: dx = dxp[:, :, : -2 * PAD, : -2 * PAD]
    return dx, dw, db


def check():
    rng = np.random.default_rng(4)
    x, w = rng.normal(size=(2, 2, 5, 5)), rng.normal(size=(2, 2, 3, 3))
    return gv.check_layer(conv_forward, conv_backward, x, w, rng.normal(size=2))
