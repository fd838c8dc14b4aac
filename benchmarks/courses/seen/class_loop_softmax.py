"""The softmax classifier's loss and gradient with explicit loops."""

import numpy as np

import gradviz as gv


def softmax_loss_naive(W, X, y, reg):
    loss = 0.0
    dW = np.zeros_like(W)
    num_train, num_classes = X.shape[0], W.shape[1]
    for i in range(num_train):
        f = X[i].dot(W)
        f -= np.max(f)
        denom = np.sum(np.exp(f))
        loss += -f[y[i]] + np.log(denom)
        for j in range(num_classes):
            p = np.exp(f[j]) / denom
            # slip: p = np.exp(f[y[i]]) / denom
            if j == y[i]:
                # slip: if j == i:
                dW[:, j] += (p - 1) * X[i]
                # slip: dW[:, j] -= X[i]
            else:
                dW[:, j] += p * X[i]
                # slip: dW[:, j] += p * X[j]
    loss = loss / num_train + 0.5 * reg * np.sum(W * W)
    dW = dW / num_train + reg * W
    # slip: dW = (dW + reg * W) / num_train
    return loss, dW


def check():
    rng = np.random.default_rng(18)
    W, X = 0.3 * rng.normal(size=(4, 3)), rng.normal(size=(6, 4))
    y = np.array([2, 0, 1, 1, 0, 2])
    return gv.check(lambda w: softmax_loss_naive(w, X, y, 0.2), W, grad=True)
