"""Max and average pooling of one image, mixed by a learned weight."""

import numpy as np

import gradviz as gv

f, stride = 3, 2


def create_mask_from_window(x):
    mask = x == np.max(x)
    # slip: mask = x == np.max(x, axis=0)
    return mask


def distribute_value(dz, shape):
    n_H, n_W = shape
    average = dz / (n_H * n_W)
    # slip: average = dz / n_H * n_W
    return np.ones(shape) * average


def pool_forward(A_prev, mix):
    n_H = (A_prev.shape[0] - f) // stride + 1
    n_W = (A_prev.shape[1] - f) // stride + 1
    A = np.zeros((n_H, n_W, A_prev.shape[2]))
    for h in range(n_H):
        for w in range(n_W):
            for c in range(A_prev.shape[2]):
                window = A_prev[h * stride : h * stride + f, w * stride : w * stride + f, c]
                A[h, w, c] = mix[c] * np.max(window) + (1 - mix[c]) * np.mean(window)
    return A, (A_prev, mix)


def pool_backward(dA, cache):
    A_prev, mix = cache
    dA_prev, dmix = np.zeros(A_prev.shape), np.zeros(mix.shape)
    for h in range(dA.shape[0]):
        for w in range(dA.shape[1]):
            # slip: for w in range(dA.shape[0]):
            for c in range(dA.shape[2]):
                rows = slice(h * stride, h * stride + f)
                cols = slice(w * stride, w * stride + f)
                window = A_prev[rows, cols, c]
                da = dA[h, w, c]
                dA_prev[rows, cols, c] += create_mask_from_window(window) * mix[c] * da
                # slip: dA_prev[rows, cols, c] += create_mask_from_window(window) * window * da
                dA_prev[rows, cols, c] += distribute_value((1 - mix[c]) * da, (f, f))
                dmix[c] += (np.max(window) - np.mean(window)) * da
                # slip: dmix[c] += np.max(window) * da
    return dA_prev, dmix


def check():
    np.random.seed(19)
    return gv.check_layer(
        pool_forward, pool_backward, np.random.randn(5, 7, 2), np.array([0.3, 0.8])
    )
