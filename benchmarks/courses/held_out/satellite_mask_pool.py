"""Max pooling with overlapping windows and a mask helper, channels last."""

import numpy as np

import gradviz as gv


def pool_forward(A_prev):
    f = 2
    m, n_H, n_W, n_C = A_prev.shape
    A = np.zeros((m, n_H - f + 1, n_W - f + 1, n_C))
    for i in range(m):
        for h in range(n_H - f + 1):
            for w in range(n_W - f + 1):
                for c in range(n_C):
                    A[i, h, w, c] = np.max(A_prev[i, h : h + f, w : w + f, c])
    return A, (A_prev, f)


def make_mask(window):
    mask = window == np.max(window)
    # slip: mask = window == np.max(window, axis=0)
    return mask


def pool_backward(dA, cache):
    A_prev, f = cache
    m, n_H, n_W, n_C = dA.shape
    dA_prev = np.zeros(A_prev.shape)
    for i in range(m):
        a_prev = A_prev[i]
        # slip: a_prev = A_prev[0]
        for h in range(n_H):
            for w in range(n_W):
                # slip: for w in range(n_H):
                for c in range(n_C):
                    mask = make_mask(a_prev[h : h + f, w : w + f, c])
                    piece = mask * dA[i, h, w, c]
                    # slip: piece = mask * a_prev[h, w, c]
                    dA_prev[i, h : h + f, w : w + f, c] += piece
                    # slip: dA_prev[i, h : h + f, w : w + f, c] = piece
    return dA_prev


def check():
    np.random.seed(11)
    return gv.check_layer(pool_forward, pool_backward, np.random.randn(2, 3, 4, 2))
