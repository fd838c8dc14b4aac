"""ReLU and overlapping average pooling, channels last."""

import numpy as np

import gradviz as gv


def subsample_forward(Z, f, s):
    A = np.maximum(0, Z)
    m, n_H, n_W, n_C = A.shape
    P = np.zeros((m, (n_H - f) // s + 1, (n_W - f) // s + 1, n_C))
    for h in range(P.shape[1]):
        for w in range(P.shape[2]):
            P[:, h, w, :] = np.mean(A[:, h * s : h * s + f, w * s : w * s + f, :], axis=(1, 2))
    return P, (Z, f, s)


def subsample_backward(dP, cache):
    Z, f, s = cache
    dA = np.zeros(Z.shape)
    for i in range(dP.shape[0]):
        for h in range(dP.shape[1]):
            for w in range(dP.shape[2]):
                v_start = h * s
                h_start = w * s
                # slip: h_start = h * s
                share = dP[i, h, w, :] / (f * f)
                # slip: share = dP[i, h, w, :] / f
                # slip: share = dP[0, h, w, :] / (f * f)
                dA[i, v_start : v_start + f, h_start : h_start + f, :] += share
                # slip: dA[i, v_start : v_start + f, h_start : h_start + f, :] = share
    dZ = dA * (Z > 0)
    # slip: dZ = dA * (dA > 0)
    return dZ


def check():
    np.random.seed(10)
    return gv.check_layer(subsample_forward, subsample_backward, np.random.randn(2, 5, 5, 2), 3, 2)
