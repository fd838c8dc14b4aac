"""A 1-D filter bank, ReLU, average pooling and a linear read-out for pulse signals."""

import numpy as np

import gradviz as gv


def model(sig, taps, bias, readout):
    n_filt, width = taps.shape
    steps = len(sig) - width + 1
    resp = np.zeros((n_filt, steps))
    for k in range(n_filt):
        for t in range(steps):
            resp[k, t] = taps[k] @ sig[t : t + width] + bias[k]
    rect = np.maximum(resp, 0)
    pooled = rect.reshape(n_filt, steps // 2, 2).mean(axis=2)
    flat = pooled.reshape(-1)
    return readout @ flat, (sig, taps, readout, resp, flat)


def model_grad(g_out, cache):
    sig, taps, readout, resp, flat = cache
    n_filt, width = taps.shape
    g_readout = np.outer(g_out, flat)
    g_pooled = (readout.T @ g_out).reshape(n_filt, -1)
    # slip: g_pooled = (readout.T @ g_out).reshape(-1, n_filt).T
    g_rect = np.repeat(g_pooled, 2, axis=1) / 2
    # slip: g_rect = np.tile(g_pooled, 2) / 2
    # slip: g_rect = np.repeat(g_pooled, 2, axis=1)
    g_resp = g_rect * (resp > 0)
    # slip: g_resp = g_rect * (g_rect > 0)
    g_sig, g_taps = np.zeros_like(sig), np.zeros_like(taps)
    for k in range(n_filt):
        for t in range(resp.shape[1]):
            # slip: for t in range(len(sig) - width):
            g_taps[k] += g_resp[k, t] * sig[t : t + width]
            g_sig[t : t + width] += g_resp[k, t] * taps[k]
    return g_sig, g_taps, g_resp.sum(axis=1), g_readout


def check():
    rng = np.random.default_rng(12)
    sig, taps = rng.normal(size=8), rng.normal(size=(3, 3))
    return gv.check_layer(model, model_grad, sig, taps, rng.random(3), rng.normal(size=(2, 9)))
