"""Quasi-recurrent layer: width-two convolution gates and forget pooling."""

import numpy as np

import gradviz as gv


def sigm(a):
    return 1 / (1 + np.exp(-a))


def windows(x):
    before = np.vstack([np.zeros((1, x.shape[1])), x[:-1]])
    return np.hstack([before, x])


def windows_backward(dwin):
    d = dwin.shape[1] // 2
    dx = dwin[:, d:].copy()
    dx[:-1] += dwin[1:, :d]
    # slip: dx[1:] += dwin[:-1, :d]
    return dx


def pool(z, f):
    c = [np.zeros(z.shape[1])]
    for t in range(len(z)):
        c.append(f[t] * c[-1] + (1 - f[t]) * z[t])
    return np.array(c)


def pool_backward(dc, z, f, c):
    dz, df = np.zeros_like(z), np.zeros_like(f)
    carry = np.zeros(z.shape[1])
    for t in range(len(z) - 1, -1, -1):
        # slip: for t in range(len(z) - 1, 0, -1):
        total = dc[t] + carry
        dz[t] = total * (1 - f[t])
        df[t] = total * (c[t] - z[t])
        # slip: df[t] = total * (c[t + 1] - z[t])
        carry = total * f[t]
        # slip: carry = dc[t] * f[t]
    return dz, df


def qrnn_forward(x, Wz, Wf, Wo):
    win = windows(x)
    z, f, o = np.tanh(win @ Wz), sigm(win @ Wf), sigm(win @ Wo)
    c = pool(z, f)
    return o * c[1:], (win, z, f, o, c, Wz, Wf, Wo)


def qrnn_backward(dh, cache):
    win, z, f, o, c, Wz, Wf, Wo = cache
    dz, df = pool_backward(dh * o, z, f, c)
    az = dz * (1 - z**2)
    af = df * f * (1 - f)
    ao = dh * c[1:] * o * (1 - o)
    # slip: ao = dh * np.tanh(c[1:]) * o * (1 - o)
    dx = windows_backward(az @ Wz.T + af @ Wf.T + ao @ Wo.T)
    return dx, win.T @ az, win.T @ af, win.T @ ao


def check():
    rng = np.random.default_rng(5)
    weights = [0.5 * rng.normal(size=(6, 4)) for _ in range(3)]
    return gv.check_layer(qrnn_forward, qrnn_backward, rng.normal(size=(5, 3)), *weights)
