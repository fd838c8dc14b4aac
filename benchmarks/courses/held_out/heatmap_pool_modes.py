"""Max pooling and average pooling of a heat map, blended with a fixed weight."""

import numpy as np

import gradviz as gv


def create_mask(window):
    return window == np.max(window)
    # slip: return window == np.max(window, axis=0)


def distribute_value(dz, f):
    average = dz / (f * f)
    # slip: average = dz / f
    return np.ones((f, f)) * average


def pool_forward(A_prev, f=3, stride=2):
    n_H = (A_prev.shape[0] - f) // stride + 1
    n_W = (A_prev.shape[1] - f) // stride + 1
    A = np.zeros((n_H, n_W, A_prev.shape[2]))
    for h in range(n_H):
        for w in range(n_W):
            for c in range(A_prev.shape[2]):
                window = A_prev[h * stride : h * stride + f, w * stride : w * stride + f, c]
                A[h, w, c] = 0.7 * np.max(window) + 0.3 * np.mean(window)
    return A, (A_prev, f, stride)


def pool_backward(dA, cache):
    A_prev, f, stride = cache
    n_H, n_W, n_C = dA.shape
    dA_prev = np.zeros(A_prev.shape)
    for h in range(n_H):
        for w in range(n_W):
            # slip: for w in range(n_H):
            for c in range(n_C):
                top, left = h * stride, w * stride
                window = A_prev[top : top + f, left : left + f, c]
                d_max = create_mask(window) * dA[h, w, c]
                # slip: d_max = create_mask(window) * window * dA[h, w, c]
                d_avg = distribute_value(dA[h, w, c], f)
                dA_prev[top : top + f, left : left + f, c] += 0.7 * d_max + 0.3 * d_avg
                # slip: dA_prev[top : top + f, left : left + f, c] = 0.7 * d_max + 0.3 * d_avg
    return dA_prev


def check():
    np.random.seed(1)
    return gv.check_layer(pool_forward, pool_backward, np.random.randn(5, 7, 2))
