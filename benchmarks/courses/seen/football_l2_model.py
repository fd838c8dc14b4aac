"""Three layers with L2 regularisation, to predict where the goalkeeper should kick."""

import numpy as np

import gradviz as gv


def relu(x):
    return np.maximum(0, x)


def compute_cost_with_regularization(parameters, X, Y, lambd):
    m = Y.shape[1]
    W1, W2, W3 = parameters["W1"], parameters["W2"], parameters["W3"]
    A1 = relu(np.dot(W1, X) + parameters["b1"])
    A2 = relu(np.dot(W2, A1) + parameters["b2"])
    A3 = 1 / (1 + np.exp(-(np.dot(W3, A2) + parameters["b3"])))
    cross_entropy = -np.sum(Y * np.log(A3) + (1 - Y) * np.log(1 - A3)) / m
    squares = np.sum(np.square(W1)) + np.sum(np.square(W2)) + np.sum(np.square(W3))
    return cross_entropy + lambd / (2 * m) * squares, (A1, W1, A2, W2, A3, W3)


def backward_with_regularization(X, Y, cache, lambd):
    m = X.shape[1]
    A1, W1, A2, W2, A3, W3 = cache
    dZ3 = A3 - Y
    dW3 = 1.0 / m * np.dot(dZ3, A2.T) + lambd / m * W3
    # slip: dW3 = 1.0 / m * np.dot(dZ3, A2.T) + lambd / (2 * m) * W3
    db3 = 1.0 / m * np.sum(dZ3, axis=1, keepdims=True)
    dA2 = np.dot(W3.T, dZ3)
    dZ2 = np.multiply(dA2, np.int64(A2 > 0))
    # slip: dZ2 = np.multiply(dA2, np.int64(A2 >= 0))
    dW2 = 1.0 / m * np.dot(dZ2, A1.T) + lambd / m * W2
    # slip: dW2 = 1.0 / m * np.dot(dZ2, A1.T) + lambd / m * np.sum(W2)
    db2 = 1.0 / m * np.sum(dZ2, axis=1, keepdims=True)
    dA1 = np.dot(W2.T, dZ2)
    # slip: dA1 = np.dot(W2.T, dA2)
    dZ1 = np.multiply(dA1, np.int64(A1 > 0))
    dW1 = 1.0 / m * np.dot(dZ1, X.T) + lambd / m * W1
    db1 = 1.0 / m * np.sum(dZ1, axis=1, keepdims=True)
    # slip: db1 = 1.0 / m * np.sum(dA1, axis=1, keepdims=True)
    return {"dW1": dW1, "db1": db1, "dW2": dW2, "db2": db2, "dW3": dW3, "db3": db3}


def check():
    np.random.seed(1)
    X, Y = np.random.randn(2, 6), np.array([[1, 1, 0, 1, 0, 0]])
    parameters = {}
    dims = [2, 5, 3, 1]
    for i in range(1, 4):
        parameters["W" + str(i)] = np.random.randn(dims[i], dims[i - 1]) * 0.6
        parameters["b" + str(i)] = np.random.randn(dims[i], 1) * 0.3
    return gv.check(
        compute_cost_with_regularization, parameters, X, Y, 0.7, grad=backward_with_regularization
    )
