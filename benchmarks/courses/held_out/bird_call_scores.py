"""A two-layer ReLU classifier of bird calls, with softmax loss and L2."""

import numpy as np

import gradviz as gv


def loss_and_grads(W1, b1, W2, b2, X, y, reg=0.05):
    N = X.shape[0]
    hidden = np.maximum(0, X.dot(W1) + b1)
    scores = hidden.dot(W2) + b2
    exp_scores = np.exp(scores - scores.max(axis=1, keepdims=True))
    probs = exp_scores / exp_scores.sum(axis=1, keepdims=True)
    loss = -np.log(probs[np.arange(N), y]).mean()
    loss += reg * (np.sum(W1 * W1) + np.sum(W2 * W2))

    grads = {}
    dscores = probs.copy()
    dscores[np.arange(N), y] -= 1
    # slip: dscores[:, y] -= 1
    dscores /= N
    grads["W2"] = hidden.T.dot(dscores) + 2 * reg * W2
    # slip: grads["W2"] = hidden.T.dot(dscores) + reg * W2
    grads["b2"] = dscores.sum(axis=0)
    # slip: grads["b2"] = probs.sum(axis=0) / N
    dhidden = dscores.dot(W2.T)
    dhidden[hidden <= 0] = 0
    # slip: dhidden[hidden < 0] = 0
    grads["W1"] = X.T.dot(dhidden) + 2 * reg * W1
    # slip: grads["W1"] = X.T.dot(dhidden) + 2 * reg * np.sum(W1)
    grads["b1"] = dhidden.sum(axis=0)
    return loss, grads


def check():
    r = np.random.RandomState(231)
    X, y = r.randn(6, 4), np.array([0, 2, 1, 1, 2, 1])
    W1, b1, W2, b2 = r.randn(4, 5), r.randn(5), r.randn(5, 3), r.randn(3)
    return gv.check(loss_and_grads, W1, b1, W2, b2, X, y, grad=True)
