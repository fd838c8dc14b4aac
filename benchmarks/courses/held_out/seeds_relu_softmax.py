"""Two-layer ReLU classifier with weight decay, in the manner of Stanford CS231n."""

import numpy as np

import gradviz as gv


def loss_and_grads(W1, b1, W2, b2, X, y, reg):
    N = X.shape[0]
    hidden = np.maximum(0, X.dot(W1) + b1)
    scores = hidden.dot(W2) + b2
    exp_scores = np.exp(scores - scores.max(axis=1, keepdims=True))
    probs = exp_scores / exp_scores.sum(axis=1, keepdims=True)
    loss = -np.log(probs[range(N), y]).mean() + reg * (np.sum(W1 * W1) + np.sum(W2 * W2))

    grads = {}
    dscores = probs.copy()
    dscores[range(N), y] -= 1
    # slip: dscores[:, y] -= 1
    dscores /= N
    # slip: dscores /= X.shape[1]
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
    rng = np.random.default_rng(1)

    def randn(*shape):
        return 0.7 * rng.standard_normal(shape)

    X, y = randn(6, 4), np.array([0, 2, 1, 1, 0, 2])
    return gv.check(
        loss_and_grads, randn(4, 5), randn(5), randn(5, 3), randn(3), X, y, 0.05, grad=True
    )
