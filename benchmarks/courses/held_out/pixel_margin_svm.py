"""Multiclass hinge loss, vectorised, with a bias and weight decay."""

import numpy as np

import gradviz as gv

rng = np.random.default_rng(27)
X_dev = rng.normal(size=(7, 4))
y_dev = np.array([0, 2, 1, 1, 0, 2, 2])


def svm_loss_vectorized(W, b):
    reg, num_train = 0.1, len(y_dev)
    rows = np.arange(num_train)
    scores = X_dev @ W + b
    margins = np.maximum(0, scores - scores[rows, y_dev][:, None] + 1)
    margins[rows, y_dev] = 0
    loss = margins.sum() / num_train + 0.5 * reg * np.sum(W * W)

    coeff = (margins > 0).astype(float)
    # slip: coeff = (margins >= 0).astype(float)
    violations = coeff.sum(axis=1)
    # slip: violations = margins.sum(axis=1)
    coeff[rows, y_dev] = -violations
    # slip: coeff[rows, y_dev] = -1
    dW = X_dev.T @ coeff
    dW = dW / num_train + reg * W
    # slip: dW = (dW + reg * W) / num_train
    db = coeff.sum(axis=0) / num_train
    # slip: db = coeff.sum(axis=0) / num_train + reg * b
    return loss, (dW, db)


def check():
    init = np.random.default_rng(28)
    return gv.check(svm_loss_vectorized, init.normal(size=(4, 3)), init.normal(size=3), grad=True)
