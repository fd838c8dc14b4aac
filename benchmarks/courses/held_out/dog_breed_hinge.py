"""A multiclass hinge loss for dog breeds, written with loops."""

import numpy as np

import gradviz as gv


def svm_loss(W, X, y, reg=0.1):
    num_train, num_classes = X.shape[0], W.shape[1]
    loss = 0.0
    dW = np.zeros(W.shape)
    for i in range(num_train):
        scores = X[i].dot(W)
        for j in range(num_classes):
            if j == y[i]:
                continue
            margin = scores[j] - scores[y[i]] + 1
            if margin > 0:
                loss += margin
                dW[:, j] += X[i]
                # slip: dW[:, j] += margin * X[i]
                dW[:, y[i]] -= X[i]
                # slip: dW[:, y[i]] = -X[i]
                # slip: dW[:, y[j]] -= X[i]
    loss = loss / num_train + 0.5 * reg * np.sum(W * W)
    dW /= num_train
    # slip: dW /= num_classes
    dW += reg * W
    # slip: dW += 2 * reg * W
    return loss, dW


def check():
    np.random.seed(5)
    W, X = 0.5 * np.random.randn(5, 3), np.random.randn(7, 5)
    y = np.array([2, 0, 1, 1, 0, 2, 1])
    return gv.check(svm_loss, W, X, y, grad=True)
