"""Linear classifiers as students write them, each returning (loss, gradient).

`slip` names a mistake to make. The checker's tests and its benchmark share them.
"""

import numpy as np


def data(samples=500, features=3073, classes=10):
    """Weights, centred pixels and labels, at the scales of a CIFAR-10 exercise."""
    rng = np.random.default_rng(0)
    weights = 1e-4 * rng.normal(size=(features, classes))
    return weights, 50 * rng.normal(size=(samples, features)), rng.integers(classes, size=samples)


def _finish(loss, dW, W, n, reg, slip):
    loss = loss / n + reg * np.sum(W * W)
    if slip != "batch":
        dW /= n
    dW += {"missing": 0, "halved": 1}.get(slip, 2) * reg * W
    if slip == "entry":
        dW[len(dW) // 3, 7] *= 1.01
    return loss, {"sign": -dW, "transpose": dW.T}.get(slip, dW)


def softmax_looped(W, X, y, reg, slip=None):
    loss, dW = 0.0, np.zeros_like(W)
    for i in range(X.shape[0]):
        scores = X[i].dot(W)
        scores -= np.max(scores)
        p = np.exp(scores)
        p /= p.sum()
        loss -= np.log(p[y[i]])
        for j in range(W.shape[1]):
            dW[:, j] += (p[j] - (j == y[i])) * X[i]
    return _finish(loss, dW, W, len(X), reg, slip)


def softmax_vectorised(W, X, y, reg, slip=None):
    scores = X @ W
    scores -= scores.max(axis=1, keepdims=True)
    p = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    loss = -np.log(p[np.arange(len(X)), y]).sum()
    p[np.arange(len(X)), y] -= 1
    return _finish(loss, X.T @ p, W, len(X), reg, slip)


def svm_looped(W, X, y, reg, slip=None):
    loss, dW = 0.0, np.zeros(W.shape)
    for i in range(X.shape[0]):
        scores = X[i].dot(W)
        for j in range(W.shape[1]):
            margin = scores[j] - scores[y[i]] + 1
            if j != y[i] and margin > 0:
                loss += margin
                dW[:, j] += X[i]
                dW[:, y[i]] -= X[i]
    return _finish(loss, dW, W, len(X), reg, slip)


def svm_vectorised(W, X, y, reg, slip=None):
    rows = np.arange(len(X))
    scores = X @ W
    margins = np.maximum(0, scores - scores[rows, y][:, None] + 1)
    margins[rows, y] = 0
    active = (margins > 0).astype(float)
    active[rows, y] = -active.sum(axis=1)
    return _finish(margins.sum(), X.T @ active, W, len(X), reg, slip)


LOSSES = (softmax_vectorised, svm_vectorised, softmax_looped, svm_looped)
