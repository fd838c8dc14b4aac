"""Overlapping max pooling on channels-last images, with a mask helper."""

import numpy as np

import gradviz as gv


def window_mask(window):
    return window == np.max(window)
    # slip: return window == np.max(window, axis=0)


def pool_forward(A_prev, f, stride):
    m, H, W, C = A_prev.shape
    A = np.zeros((m, (H - f) // stride + 1, (W - f) // stride + 1, C))
    for i in range(m):
        for h in range(A.shape[1]):
            for w in range(A.shape[2]):
                for c in range(C):
                    v, u = h * stride, w * stride
                    A[i, h, w, c] = np.max(A_prev[i, v : v + f, u : u + f, c])
    return A, (A_prev, f, stride)


def pool_backward(dA, cache):
    A_prev, f, stride = cache
    m, n_H, n_W, n_C = dA.shape
    dA_prev = np.zeros(A_prev.shape)
    for i in range(m):
        a_prev = A_prev[i]
        # slip: a_prev = A_prev[0]
        for h in range(n_H):
            for w in range(n_W):
                for c in range(n_C):
                    v = h * stride
                    u = w * stride
                    # slip: u = h * stride
                    mask = window_mask(a_prev[v : v + f, u : u + f, c])
                    routed = mask * dA[i, h, w, c]
                    # slip: routed = mask * a_prev[h, w, c]
                    dA_prev[i, v : v + f, u : u + f, c] += routed
                    # slip: dA_prev[i, v : v + f, u : u + f, c] = routed
    return dA_prev


def check():
    rng = np.random.default_rng(10)
    return gv.check_layer(pool_forward, pool_backward, rng.normal(size=(2, 5, 5, 2)), 3, 2)
