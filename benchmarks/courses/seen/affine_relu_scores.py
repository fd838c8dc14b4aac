"""A two-layer ReLU classifier with a softmax loss and L2 regularisation."""

import numpy as np

import gradviz as gv


def loss(params, X, y, reg):
    W1, b1 = params["W1"], params["b1"]
    W2, b2 = params["W2"], params["b2"]
    N = X.shape[0]
    hidden = np.maximum(0, X.dot(W1) + b1)
    scores = hidden.dot(W2) + b2
    exp_scores = np.exp(scores - np.max(scores, axis=1, keepdims=True))
    probs = exp_scores / np.sum(exp_scores, axis=1, keepdims=True)
    total = -np.sum(np.log(probs[np.arange(N), y])) / N
    total += reg * (np.sum(W1 * W1) + np.sum(W2 * W2))

    grads = {}
    dscores = probs.copy()
    dscores[np.arange(N), y] -= 1
    # slip: dscores[:, y] -= 1
    dscores /= N
    grads["W2"] = hidden.T.dot(dscores) + 2 * reg * W2
    # slip: grads["W2"] = hidden.T.dot(dscores) + reg * W2
    grads["b2"] = np.sum(dscores, axis=0)
    # slip: grads["b2"] = np.sum(probs, axis=0) / N
    dhidden = dscores.dot(W2.T)
    dhidden[hidden <= 0] = 0
    # slip: dhidden[hidden < 0] = 0
    grads["W1"] = X.T.dot(dhidden) + 2 * reg * W1
    grads["b1"] = np.sum(dhidden, axis=0)
    # slip: grads["b1"] = np.mean(dhidden, axis=0)
    return total, grads


def check():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(5, 4)), np.array([0, 1, 2, 2, 1])
    W1, b1 = rng.normal(size=(4, 8)) * 0.5, rng.normal(size=8) * 0.1
    W2, b2 = rng.normal(size=(8, 3)) * 0.5, rng.normal(size=3) * 0.1

    def f(W1, b1, W2, b2):
        return loss({"W1": W1, "b1": b1, "W2": W2, "b2": b2}, X, y, 0.05)

    return gv.check(f, W1, b1, W2, b2, grad=True)
