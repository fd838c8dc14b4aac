"""One hidden layer for apple quality, with one example in each column."""

import numpy as np

import gradviz as gv


def sigmoid(Z):
    return 1 / (1 + np.exp(-Z))


def compute_cost(W1, b1, W2, b2, X, Y):
    Z1 = np.dot(W1, X) + b1
    A1 = np.tanh(Z1)
    Z2 = np.dot(W2, A1) + b2
    A2 = sigmoid(Z2)
    cost = -np.sum(Y * np.log(A2) + (1 - Y) * np.log(1 - A2)) / X.shape[1]
    return cost, {"Z1": Z1, "A1": A1, "Z2": Z2, "A2": A2}


def backward_propagation(W2, X, Y, cache):
    m = X.shape[1]
    # slip: m = X.shape[0]
    Z1, A1 = cache["Z1"], cache["A1"]
    dZ2 = cache["A2"] - Y
    # slip: dZ2 = cache["Z2"] - Y
    dW2 = (1 / m) * np.dot(dZ2, A1.T)
    # slip: dW2 = (1 / m) * np.dot(dZ2, Z1.T)
    db2 = (1 / m) * np.sum(dZ2, axis=1, keepdims=True)
    dZ1 = np.dot(W2.T, dZ2) * (1 - np.tanh(Z1) ** 2)
    # slip: dZ1 = np.dot(W2.T, dZ2) * (1 - np.tanh(Z1)) ** 2
    dW1 = (1 / m) * np.dot(dZ1, X.T)
    db1 = (1 / m) * np.sum(dZ1, axis=1, keepdims=True)
    # slip: db1 = (1 / m) * np.mean(dZ1, axis=1, keepdims=True)
    return {"dW1": dW1, "db1": db1, "dW2": dW2, "db2": db2}


def check():
    np.random.seed(2)
    X = np.random.randn(3, 7)
    Y = np.array([[1, 0, 0, 1, 1, 0, 1]])
    W1, b1 = np.random.randn(4, 3), np.random.randn(4, 1)
    W2, b2 = np.random.randn(1, 4), np.random.randn(1, 1)
    return gv.check(compute_cost, W1, b1, W2, b2, X, Y, grad=backward_propagation)
