"""A vectorised multiclass SVM loss with a matrix of violated margins."""

import numpy as np

import gradviz as gv


def svm_loss_vectorized(W, X, y, reg):
    num_train = X.shape[0]
    rows = np.arange(num_train)
    scores = X.dot(W)
    correct_class_scores = scores[rows, y].reshape(-1, 1)
    margins = np.maximum(0, scores - correct_class_scores + 1)
    margins[rows, y] = 0
    loss = margins.sum() / num_train + reg * np.sum(W * W)

    binary = (margins > 0).astype(float)
    # slip: binary = (margins >= 0).astype(float)
    # slip: binary = margins.copy()
    binary[rows, y] = -binary.sum(axis=1)
    # slip: binary[rows, y] = -1
    dW = X.T.dot(binary)
    dW /= num_train
    # slip: dW /= X.shape[1]
    dW += 2 * reg * W
    # slip: dW += 2 * reg * W / num_train
    return loss, dW


def check():
    rng = np.random.default_rng(17)
    W, X = 0.5 * rng.normal(size=(5, 4)), rng.normal(size=(8, 5))
    y = rng.integers(4, size=8)
    return gv.check(lambda W: svm_loss_vectorized(W, X, y, 0.1), W, grad=True)
