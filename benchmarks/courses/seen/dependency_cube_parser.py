"""A transition parser's network in columns: looked-up features and a cube activation."""

import numpy as np

import gradviz as gv


def forward(E, W, b1, U, features, labels):
    m = features.shape[0]
    x = E[features].reshape(m, -1).T
    z = W @ x + b1
    h = z**3
    logits = U @ h
    y_hat = np.exp(logits) / np.exp(logits).sum(axis=0, keepdims=True)
    J = -np.mean(np.log(y_hat[labels, np.arange(m)]))
    return J, (x, z, h, y_hat)


def backward(E, W, U, features, labels, cache):
    x, z, h, y_hat = cache
    # slip: x, h, z, y_hat = cache
    m, n_features = features.shape
    delta1 = (y_hat - np.eye(len(U))[:, labels]) / m
    # slip: delta1 = (y_hat - np.eye(len(U))[:, labels]) / len(y_hat)
    gradU = delta1 @ h.T
    # slip: gradU = delta1 @ z.T
    delta2 = (U.T @ delta1) * 3 * z**2
    # slip: delta2 = (U.T @ delta1) * 3 * h**2
    gradW = delta2 @ x.T
    gradb1 = delta2.sum(axis=1, keepdims=True)
    # slip: gradb1 = delta2.sum(axis=1)
    delta3 = (W.T @ delta2).T.reshape(m, n_features, -1)
    # slip: delta3 = (W.T @ delta2).reshape(m, n_features, -1)
    gradE = np.zeros_like(E)
    for i in range(m):
        for k in range(n_features):
            gradE[features[i, k]] += delta3[i, k]
    return {"E": gradE, "W": gradW, "b1": gradb1, "U": gradU}


def check():
    rng = np.random.default_rng(19)
    E, W, b1, U = (0.6 * rng.normal(size=s) for s in [(7, 2), (4, 6), (4, 1), (3, 4)])
    features, labels = rng.integers(7, size=(5, 3)), np.array([0, 2, 1, 1, 2])
    return gv.check(forward, E, W, b1, U, features, labels, grad=backward)
