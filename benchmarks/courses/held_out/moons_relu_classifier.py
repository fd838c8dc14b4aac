"""Two-layer ReLU classifier with softmax loss and L2, examples in rows."""

import numpy as np

import gradviz as gv


def loss_and_grads(W1, b1, W2, b2, X, y, reg):
    N = X.shape[0]
    hidden = np.maximum(0, X.dot(W1) + b1)
    scores = hidden.dot(W2) + b2
    exp_scores = np.exp(scores - scores.max(axis=1, keepdims=True))
    probs = exp_scores / exp_scores.sum(axis=1, keepdims=True)
    loss = -np.log(probs[range(N), y]).mean()
    loss += reg * (np.sum(W1 * W1) + np.sum(W2 * W2))

    grads = {}
    dscores = probs.copy()
    dscores[range(N), y] -= 1
    # slip: dscores[:, y] -= 1
    dscores /= N
    # slip: dscores /= scores.shape[1]
    grads["W2"] = hidden.T.dot(dscores) + 2 * reg * W2
    # slip: grads["W2"] = hidden.T.dot(dscores) + reg * W2
    grads["b2"] = dscores.sum(axis=0)
    dhidden = dscores.dot(W2.T)
    dhidden[hidden <= 0] = 0
    # slip: dhidden[hidden < 0] = 0
    grads["W1"] = X.T.dot(dhidden) + 2 * reg * W1
    grads["b1"] = dhidden.sum(axis=0)
    # slip: grads["b1"] = dhidden.mean(axis=0)
    return loss, grads


def check():
    np.random.seed(1)
    X = np.random.randn(6, 2)
    y = np.array([0, 1, 2, 2, 1, 1])
    W1, b1 = np.random.randn(2, 5), np.random.randn(5)
    W2, b2 = 0.5 * np.random.randn(5, 3), np.random.randn(3)
    return gv.check(
        lambda W1, b1, W2, b2: loss_and_grads(W1, b1, W2, b2, X, y, 0.05), W1, b1, W2, b2, grad=True
    )
