"""Padded, strided convolution with channels last, as in the Coursera CNN course."""

import numpy as np

import gradviz as gv

PAD, STRIDE = 1, 2


def conv_forward(A_prev, W, b):
    m, n_H, n_W, _ = A_prev.shape
    f, n_C = W.shape[0], W.shape[3]
    A_pad = np.pad(A_prev, ((0, 0), (PAD, PAD), (PAD, PAD), (0, 0)))
    Z = np.zeros((m, (n_H + 2 * PAD - f) // STRIDE + 1, (n_W + 2 * PAD - f) // STRIDE + 1, n_C))
    for i in range(m):
        for h in range(Z.shape[1]):
            for w in range(Z.shape[2]):
                r, q = h * STRIDE, w * STRIDE
                for c in range(n_C):
                    a_slice = A_pad[i, r : r + f, q : q + f]
                    Z[i, h, w, c] = np.sum(a_slice * W[:, :, :, c]) + b[c]
    return Z, (A_pad, W)


def conv_backward(dZ, cache):
    A_pad, W = cache
    m, n_H, n_W, n_C = dZ.shape
    f = W.shape[0]
    dA_pad, dW, db = np.zeros(A_pad.shape), np.zeros(W.shape), np.zeros(n_C)
    for i in range(m):
        for h in range(n_H):
            for w in range(n_W):
                r, q = h * STRIDE, w * STRIDE
                # slip: r, q = h, w
                for c in range(n_C):
                    dA_pad[i, r : r + f, q : q + f] += W[:, :, :, c] * dZ[i, h, w, c]
                    # slip: dA_pad[i, r : r + f, q : q + f] = W[:, :, :, c] * dZ[i, h, w, c]
                    a_slice = A_pad[i, r : r + f, q : q + f]
                    dW[:, :, :, c] += a_slice * dZ[i, h, w, c]
                    # slip: dW[:, :, :, c] += a_slice * dZ[i, w, h, c]
                    db[c] += dZ[i, h, w, c]
                    # slip: db[c] = dZ[i, h, w, c]
    dA_prev = dA_pad[:, PAD:-PAD, PAD:-PAD]
    # slip: dA_prev = dA_pad[:, : -2 * PAD, : -2 * PAD]
    return dA_prev, dW, db


def check():
    rng = np.random.default_rng(10)

    def rand(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(conv_forward, conv_backward, rand(2, 4, 4, 2), rand(3, 3, 2, 2), rand(2))
