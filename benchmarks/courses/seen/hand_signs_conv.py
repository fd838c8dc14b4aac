"""Convolution with padding and stride, slice by slice, channels last."""

import numpy as np

import gradviz as gv


def conv_forward(A_prev, W, b, hparameters):
    stride, pad = hparameters["stride"], hparameters["pad"]
    m, n_H_prev, n_W_prev, _ = A_prev.shape
    f, _, _, n_C = W.shape
    n_H = (n_H_prev - f + 2 * pad) // stride + 1
    n_W = (n_W_prev - f + 2 * pad) // stride + 1
    A_pad = np.pad(A_prev, ((0, 0), (pad, pad), (pad, pad), (0, 0)))
    Z = np.zeros((m, n_H, n_W, n_C))
    for i in range(m):
        for h in range(n_H):
            for w in range(n_W):
                for c in range(n_C):
                    a_slice = A_pad[i, h * stride : h * stride + f, w * stride : w * stride + f]
                    Z[i, h, w, c] = np.sum(a_slice * W[:, :, :, c]) + b[0, 0, 0, c]
    return Z, (A_pad, W, b, stride, pad)


def conv_backward(dZ, cache):
    A_pad, W, b, stride, pad = cache
    f = W.shape[0]
    m, n_H, n_W, n_C = dZ.shape
    dA_pad, dW, db = np.zeros(A_pad.shape), np.zeros(W.shape), np.zeros(b.shape)
    for i in range(m):
        for h in range(n_H):
            for w in range(n_W):
                for c in range(n_C):
                    top = h * stride
                    # slip: top = h
                    left = w * stride
                    a_slice = A_pad[i, top : top + f, left : left + f, :]
                    # slip: a_slice = A_pad[i, left : left + f, top : top + f, :]
                    dA_pad[i, top : top + f, left : left + f] += W[:, :, :, c] * dZ[i, h, w, c]
                    # slip: dA_pad[i, top : top + f, left : left + f] = W[..., c] * dZ[i, h, w, c]
                    dW[:, :, :, c] += a_slice * dZ[i, h, w, c]
                    db[:, :, :, c] += dZ[i, h, w, c]
                    # slip: db += dZ[i, h, w, c]
    dA_prev = dA_pad[:, pad:-pad, pad:-pad, :]
    # slip: dA_prev = dA_pad[:, : -2 * pad, : -2 * pad, :]
    return dA_prev, dW, db


def check():
    np.random.seed(18)
    A_prev, W, b = (
        np.random.randn(2, 4, 4, 2),
        np.random.randn(3, 3, 2, 2),
        np.random.randn(1, 1, 1, 2),
    )
    return gv.check_layer(conv_forward, conv_backward, A_prev, W, b, {"pad": 1, "stride": 2})
