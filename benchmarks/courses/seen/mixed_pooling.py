"""Pooling that mixes each window's maximum and average with a learned weight for each channel."""

import numpy as np

import gradviz as gv


def pool_forward(A_prev, mix, f, stride):
    n_H = (A_prev.shape[0] - f) // stride + 1
    n_W = (A_prev.shape[1] - f) // stride + 1
    A = np.zeros((n_H, n_W, A_prev.shape[2]))
    for h in range(n_H):
        for w in range(n_W):
            for c in range(A_prev.shape[2]):
                window = A_prev[h * stride : h * stride + f, w * stride : w * stride + f, c]
                A[h, w, c] = mix[c] * np.max(window) + (1 - mix[c]) * np.mean(window)
    return A, (A_prev, mix, f, stride)


def create_mask(window):
    mask = window == np.max(window)
    # slip: mask = window == np.max(window, axis=0)
    return mask


def pool_backward(dA, cache):
    A_prev, mix, f, stride = cache
    dA_prev, dmix = np.zeros(A_prev.shape), np.zeros(mix.shape)
    n_H, n_W, n_C = dA.shape
    for h in range(n_H):
        for w in range(n_W):
            # slip: for w in range(n_H):
            for c in range(n_C):
                v0, h0 = h * stride, w * stride
                window = A_prev[v0 : v0 + f, h0 : h0 + f, c]
                from_max = mix[c] * create_mask(window) * dA[h, w, c]
                # slip: from_max = mix[c] * create_mask(window) * window
                from_avg = (1 - mix[c]) * dA[h, w, c] / (f * f)
                # slip: from_avg = (1 - mix[c]) * dA[h, w, c] / f
                dA_prev[v0 : v0 + f, h0 : h0 + f, c] += from_max + from_avg
                dmix[c] += dA[h, w, c] * (np.max(window) - np.mean(window))
                # slip: dmix[c] += dA[h, w, c] * np.max(window)
    return dA_prev, dmix


def check():
    rng = np.random.default_rng(11)
    A_prev, mix = rng.normal(size=(4, 6, 2)), rng.uniform(0.2, 0.8, 2)
    return gv.check_layer(pool_forward, pool_backward, A_prev, mix, 2, 2)
