"""Multiclass SVM with the squared hinge, naive version."""

import numpy as np

import gradviz as gv


def svm_loss(W, X, labels, reg):
    num_train = X.shape[0]
    num_classes = W.shape[1]
    loss = 0.0
    dW = np.zeros(W.shape)
    for i in range(num_train):
        scores = X[i].dot(W)
        right = labels[i]
        for j in range(num_classes):
            margin = scores[j] - scores[right] + 1
            if j != right and margin > 0:
                loss += margin**2
                push = 2 * margin
                # slip: push = 2
                dW[:, j] += push * X[i]
                # slip: dW[:, j] += push * X[j]
                dW[:, right] -= push * X[i]
                # slip: dW[:, right] = -push * X[i]
    loss = loss / num_train + reg * np.sum(W * W)
    dW /= num_train
    # slip: dW /= num_classes
    dW += 2 * reg * W
    # slip: dW += 2 * reg * np.sum(W)
    return loss, dW


def check():
    np.random.seed(17)
    W = np.random.randn(4, 3) * 0.5
    X = np.random.randn(7, 4)
    labels = np.array([0, 2, 1, 1, 0, 2, 2])
    return gv.check(svm_loss, W, X, labels, 0.1, grad=True, wrt="W")
