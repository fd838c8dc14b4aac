"""Homework 2: a two-layer tumour classifier, with every step of the chain rule on its own line."""

import numpy as np

import gradviz as gv


def cost_and_gradients(W1, b1, W2, b2, X, Y):
    m = X.shape[1]
    Z1 = np.dot(W1, X) + b1
    A1 = np.tanh(Z1)
    Z2 = np.dot(W2, A1) + b2
    A2 = 1 / (1 + np.exp(-Z2))
    cost = -np.sum(Y * np.log(A2) + (1 - Y) * np.log(1 - A2)) / m

    # output layer
    positive_part = -Y / A2
    negative_part = (1 - Y) / (1 - A2)
    # slip: negative_part = -(1 - Y) / (1 - A2)
    dA2 = (positive_part + negative_part) / m
    # slip: dA2 = (positive_part + negative_part) / X.shape[0]
    sigmoid_slope = A2 * (1 - A2)
    # slip: sigmoid_slope = Z2 * (1 - Z2)
    dZ2 = dA2 * sigmoid_slope
    dW2 = np.dot(dZ2, A1.T)
    # slip: dW2 = np.dot(dZ2, Z1.T)
    db2 = np.sum(dZ2, axis=1, keepdims=True)
    # hidden layer
    dA1 = np.dot(W2.T, dZ2)
    squared = np.power(A1, 2)
    tanh_slope = 1 - squared
    dZ1 = dA1 * tanh_slope
    dW1 = np.dot(dZ1, X.T)
    db1 = np.sum(dZ1, axis=1, keepdims=True)
    # slip: db1 = np.sum(dA1, axis=1, keepdims=True)
    return cost, {"dW1": dW1, "db1": db1, "dW2": dW2, "db2": db2}


def check():
    np.random.seed(1)
    X = np.random.randn(3, 6)
    Y = np.array([[1, 0, 0, 1, 1, 0]])
    W1 = np.random.randn(4, 3) * 0.5
    b1 = np.random.randn(4, 1) * 0.1
    W2 = np.random.randn(1, 4) * 0.5
    b2 = np.random.randn(1, 1) * 0.1
    return gv.check(cost_and_gradients, W1, b1, W2, b2, X, Y, grad=True)
