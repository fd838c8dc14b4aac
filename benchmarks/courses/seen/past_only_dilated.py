"""A dilated causal one-dimensional convolution with a ReLU and a skip connection."""

import numpy as np

import gradviz as gv


def tcn_forward(x, w, b, dilation):
    T, K = x.shape[0], w.shape[0]
    pre = np.zeros(x.shape)
    for t in range(T):
        for k in range(K):
            if t - k * dilation >= 0:
                pre[t] += x[t - k * dilation] @ w[k]
    pre = pre + b
    return x + np.maximum(pre, 0), (x, w, pre, dilation)


def tcn_backward(gy, cache):
    x, w, pre, dilation = cache
    gpre = gy * (pre > 0)
    # slip: gpre = gy * (x > 0)
    gx = gy.copy()
    # slip: gx = np.zeros_like(x)
    gw = np.zeros_like(w)
    for t in range(len(x)):
        for k in range(len(w)):
            src = t - k * dilation
            # slip: src = t - k
            if src >= 0:
                # slip: if src > 0:
                gw[k] += np.outer(x[src], gpre[t])
                # slip: gw[k] += np.outer(gpre[t], x[src])
                gx[src] += w[k] @ gpre[t]
    return gx, gw, gpre.sum(axis=0)


def check():
    rng = np.random.default_rng(12)
    return gv.check_layer(
        tcn_forward,
        tcn_backward,
        rng.normal(size=(7, 3)),
        rng.normal(size=(3, 3, 3)),
        rng.normal(size=3),
        2,
    )
