"""Quantile regression of wind power with a softplus network, examples in columns."""

import numpy as np

import gradviz as gv

TAU = np.array([[0.1], [0.5], [0.9]])


def softplus(z):
    return np.log(1 + np.exp(z))


def predict(W1, b1, W2, b2, X):
    Z1 = W1 @ X + b1
    A1 = softplus(Z1)
    return W2 @ A1 + b2, Z1, A1


def pinball(W1, b1, W2, b2, X, Y):
    R = Y - predict(W1, b1, W2, b2, X)[0]
    return np.sum(np.maximum(TAU * R, (TAU - 1) * R)) / X.shape[1]


def pinball_grad(W1, b1, W2, b2, X, Y):
    m = X.shape[1]
    # slip: m = X.shape[0]
    Q, Z1, A1 = predict(W1, b1, W2, b2, X)
    dQ = np.where(Y > Q, -TAU, 1 - TAU) / m
    # slip: dQ = np.where(Y > Q, TAU - 1, TAU) / m
    dW2 = dQ @ A1.T
    # slip: dW2 = dQ @ Z1.T
    db2 = dQ.sum(axis=1, keepdims=True)
    dZ1 = (W2.T @ dQ) / (1 + np.exp(-Z1))
    # slip: dZ1 = (W2.T @ dQ) / (1 + np.exp(Z1))
    dW1 = dZ1 @ X.T
    db1 = dZ1.sum(axis=1, keepdims=True)
    # slip: db1 = dZ1.sum(axis=1, keepdims=True) / m
    return {"dW1": dW1, "db1": db1, "dW2": dW2, "db2": db2}


def check():
    rng = np.random.default_rng(4)
    weights = [0.6 * rng.normal(size=s) for s in [(5, 2), (5, 1), (3, 5), (3, 1)]]
    X, Y = rng.normal(size=(2, 7)), rng.normal(size=(1, 7))
    return gv.check(pinball, *weights, X, Y, grad=pinball_grad)
