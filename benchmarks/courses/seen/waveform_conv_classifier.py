"""Heartbeat classifier: 1-D convolution, tanh, max over time and a logistic output."""

import numpy as np

import gradviz as gv


def loss_and_grads(kernels, w_out, b_out, signal, label):
    n_kernels, width = kernels.shape
    steps = len(signal) - width + 1
    act = np.zeros((n_kernels, steps))
    for k in range(n_kernels):
        for t in range(steps):
            act[k, t] = np.tanh(np.sum(kernels[k] * signal[t : t + width]))
    feat = np.max(act, axis=1)
    prob = 1 / (1 + np.exp(-(np.dot(w_out, feat) + b_out)))
    loss = -label * np.log(prob) - (1 - label) * np.log(1 - prob)

    d_logit = prob - label
    # slip: d_logit = (prob - label) * prob * (1 - prob)
    d_w_out = d_logit * feat
    d_feat = d_logit * w_out
    # slip: d_feat = d_logit * d_w_out
    d_kernels = np.zeros((n_kernels, width))
    d_signal = np.zeros(len(signal))
    for k in range(n_kernels):
        winner = np.argmax(act[k])
        # slip: winner = np.argmax(act[0])
        d_pre = d_feat[k] * (1 - feat[k] ** 2)
        # slip: d_pre = d_feat[k] * (1 - feat[k]) ** 2
        for j in range(width):
            d_kernels[k, j] = d_pre * signal[winner + j]
            # slip: d_kernels[k, j] = d_pre * signal[winner - j]
            d_signal[winner + j] += d_pre * kernels[k, j]
    return loss, (d_kernels, d_w_out, d_logit, d_signal, None)


def check():
    np.random.seed(25)
    kernels = 0.4 * np.random.randn(3, 3)
    w_out = np.random.randn(3)
    signal = np.random.randn(10)
    return gv.check(loss_and_grads, kernels, w_out, 0.2, signal, 1, grad=True)
