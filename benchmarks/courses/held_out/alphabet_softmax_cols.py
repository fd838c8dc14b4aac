"""ReLU and softmax classifier, examples in columns (after deeplearning.ai)."""

import numpy as np

import gradviz as gv


def forward_propagation(parameters, X, Y):
    m = X.shape[1]
    Z1 = np.dot(parameters["W1"], X) + parameters["b1"]
    A1 = np.maximum(0, Z1)
    Z2 = np.dot(parameters["W2"], A1) + parameters["b2"]
    T = np.exp(Z2 - np.max(Z2, axis=0, keepdims=True))
    A2 = T / np.sum(T, axis=0, keepdims=True)
    cost = -np.sum(Y * np.log(A2)) / m
    return cost, (Z1, A1, Z2, A2)


def backward_propagation(parameters, X, Y, cache):
    Z1, A1, Z2, A2 = cache  # noqa: RUF059
    m = X.shape[1]
    # slip: m = X.shape[0]
    dZ2 = A2 - Y
    # slip: dZ2 = Z2 - Y
    dW2 = 1 / m * np.dot(dZ2, A1.T)
    # slip: dW2 = 1 / m * np.dot(dZ2, Z1.T)
    db2 = 1 / m * np.sum(dZ2, axis=1, keepdims=True)
    dA1 = np.dot(parameters["W2"].T, dZ2)
    dZ1 = np.multiply(dA1, Z1 > 0)
    # slip: dZ1 = np.multiply(dA1, A1 >= 0)
    dW1 = 1 / m * np.dot(dZ1, X.T)
    db1 = 1 / m * np.sum(dZ1, axis=1, keepdims=True)
    # slip: db1 = 1 / m * np.sum(dZ1)
    return {"dW1": dW1, "db1": db1, "dW2": dW2, "db2": db2}


def check():
    rng = np.random.default_rng(4)
    X = rng.normal(size=(4, 7))
    Y = np.eye(3)[:, rng.integers(0, 3, size=7)]
    parameters = {
        "W1": 0.6 * rng.normal(size=(5, 4)),
        "b1": 0.1 * rng.normal(size=(5, 1)),
        "W2": 0.6 * rng.normal(size=(3, 5)),
        "b2": 0.1 * rng.normal(size=(3, 1)),
    }
    return gv.check(forward_propagation, parameters, X, Y, grad=backward_propagation)
