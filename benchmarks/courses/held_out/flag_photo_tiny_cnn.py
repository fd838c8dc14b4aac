"""A tiny image classifier: convolution, tanh, 2x2 max pooling and softmax."""

import numpy as np

import gradviz as gv

image = np.random.default_rng(60).normal(size=(6, 6))
label = 1


def train_step(filters, dense):
    conv = np.zeros((4, 4, 2))
    for i in range(4):
        for j in range(4):
            conv[i, j] = np.sum(image[i : i + 3, j : j + 3] * filters, axis=(1, 2))
    act = np.tanh(conv)
    pooled = act.reshape(2, 2, 2, 2, 2).max(axis=(1, 3))
    totals = pooled.flatten() @ dense
    out = np.exp(totals) / np.sum(np.exp(totals))
    loss = -np.log(out[label])

    d_L_d_t = out - np.eye(3)[label]
    # slip: d_L_d_t = out - label
    d_L_d_dense = np.outer(pooled.flatten(), d_L_d_t)
    d_L_d_pool = (dense @ d_L_d_t).reshape(pooled.shape)
    d_L_d_act = np.zeros(act.shape)
    for i in range(2):
        for j in range(2):
            for f in range(2):
                region = act[2 * i : 2 * i + 2, 2 * j : 2 * j + 2, f]
                a, b = np.unravel_index(np.argmax(region), (2, 2))
                # slip: b, a = np.unravel_index(np.argmax(region), (2, 2))
                d_L_d_act[2 * i + a, 2 * j + b, f] = d_L_d_pool[i, j, f]
                # slip: d_L_d_act[i + a, j + b, f] = d_L_d_pool[i, j, f]
    d_L_d_conv = d_L_d_act * (1 - act**2)
    # slip: d_L_d_conv = d_L_d_act * (1 - conv**2)
    d_L_d_filters = np.zeros(filters.shape)
    for i in range(4):
        # slip: for i in range(3):
        for j in range(4):
            for f in range(2):
                d_L_d_filters[f] += d_L_d_conv[i, j, f] * image[i : i + 3, j : j + 3]
    return loss, (d_L_d_filters, d_L_d_dense)


def check():
    rng = np.random.default_rng(61)
    filters, dense = rng.normal(size=(2, 3, 3)) / 4, rng.normal(size=(8, 3))
    return gv.check(train_step, filters, dense, grad=True)
