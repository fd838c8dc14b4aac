"""A vectorised multiclass SVM with a bias (after CS231n and Berkeley CS189)."""

import numpy as np

import gradviz as gv


def svm_loss(W, b, X, y, reg):
    num_train = X.shape[0]
    rows = np.arange(num_train)
    scores = X.dot(W) + b
    margins = np.maximum(0, scores - scores[rows, y][:, None] + 1)
    margins[rows, y] = 0
    loss = margins.sum() / num_train + 0.5 * reg * np.sum(W * W)

    coeff = (margins > 0).astype(float)
    # slip: coeff = (margins > 1).astype(float)
    violations = coeff.sum(axis=1)
    coeff[rows, y] = -violations
    # slip: coeff[rows, y] = -1
    dW = X.T.dot(coeff)
    # slip: dW = X.T.dot(margins)
    dW /= num_train
    dW += reg * W
    # slip: dW += reg * np.sum(W)
    db = coeff.sum(axis=0) / num_train
    # slip: db = coeff.sum(axis=0)
    return loss, {"W": dW, "b": db}


def check():
    rng = np.random.default_rng(24)
    X, y = rng.normal(size=(9, 4)), rng.integers(0, 3, size=9)
    return gv.check(
        svm_loss, 0.5 * rng.normal(size=(4, 3)), 0.1 * rng.normal(size=3), X, y, 0.1, grad=True
    )
