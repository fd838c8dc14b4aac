"""Three-layer binary classifier, examples in columns, as in the deeplearning.ai course."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def forward_propagation(W1, b1, W2, b2, W3, b3, X, Y):
    A1 = np.tanh(np.dot(W1, X) + b1)
    Z2 = np.dot(W2, A1) + b2
    A2 = np.maximum(0, Z2)
    A3 = sigmoid(np.dot(W3, A2) + b3)
    cost = -np.sum(Y * np.log(A3) + (1 - Y) * np.log(1 - A3)) / X.shape[1]
    return cost, (A1, Z2, A2, A3, W2, W3)


def backward_propagation(X, Y, cache):
    A1, Z2, A2, A3, W2, W3 = cache
    m = X.shape[1]
    # slip: m = X.shape[0]
    dZ3 = A3 - Y
    # slip: dZ3 = (A3 - Y) * A3 * (1 - A3)
    dW3 = 1 / m * np.dot(dZ3, A2.T)
    # slip: dW3 = 1 / m * np.dot(dZ3, Z2.T)
    db3 = 1 / m * np.sum(dZ3, axis=1, keepdims=True)
    dA2 = np.dot(W3.T, dZ3)
    dZ2 = np.multiply(dA2, np.int64(Z2 > 0))
    dW2 = 1 / m * np.dot(dZ2, A1.T)
    db2 = 1 / m * np.sum(dZ2, axis=1, keepdims=True)
    dA1 = np.dot(W2.T, dZ2)
    # slip: dA1 = np.dot(W2.T, dA2)
    dZ1 = dA1 * (1 - np.power(A1, 2))
    # slip: dZ1 = dA1 * np.power(1 - A1, 2)
    dW1 = 1 / m * np.dot(dZ1, X.T)
    db1 = 1 / m * np.sum(dZ1, axis=1, keepdims=True)
    return {"dW1": dW1, "db1": db1, "dW2": dW2, "db2": db2, "dW3": dW3, "db3": db3}


def check():
    rng = np.random.default_rng(2)

    def rand(*shape):
        return 0.7 * rng.standard_normal(shape)

    X, Y = rand(3, 5), np.array([[1, 0, 0, 1, 1]])
    weights = rand(4, 3), rand(4, 1), rand(3, 4), 1 + rand(3, 1), rand(1, 3), rand(1, 1)
    return gv.check(forward_propagation, *weights, X, Y, grad=backward_propagation)
