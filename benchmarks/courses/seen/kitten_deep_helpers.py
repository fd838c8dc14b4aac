"""A deep cat classifier built from linear and activation helpers."""

import numpy as np

import gradviz as gv


def linear_activation_forward(A_prev, W, b, activation):
    Z = W.dot(A_prev) + b
    A = np.maximum(0, Z) if activation == "relu" else 1 / (1 + np.exp(-Z))
    return A, ((A_prev, W, b), Z)


def relu_backward(dA, Z):
    dZ = np.array(dA, copy=True)
    dZ[Z <= 0] = 0
    # slip: dZ[dA <= 0] = 0
    return dZ


def sigmoid_backward(dA, Z):
    s = 1 / (1 + np.exp(-Z))
    # slip: s = 1 / 1 + np.exp(-Z)
    return dA * s * (1 - s)


def linear_backward(dZ, cache):
    A_prev, W, _ = cache
    m = A_prev.shape[1]
    dW = np.dot(dZ, A_prev.T) / m
    db = np.sum(dZ, axis=1, keepdims=True) / m
    # slip: db = np.mean(dZ, axis=1, keepdims=True) / m
    dA_prev = np.dot(W.T, dZ)
    # slip: dA_prev = np.dot(W.T, dZ) / m
    return dA_prev, dW, db


def model(parameters, X, Y):
    L = len(parameters) // 2
    A, caches = X, []
    for i in range(1, L + 1):
        kind = "sigmoid" if i == L else "relu"
        A, cache = linear_activation_forward(A, parameters[f"W{i}"], parameters[f"b{i}"], kind)
        caches.append(cache)
    cost = -np.mean(Y * np.log(A) + (1 - Y) * np.log(1 - A))
    grads = {}
    dA = -(np.divide(Y, A) - np.divide(1 - Y, 1 - A))
    # slip: dA = -(np.divide(Y, A) + np.divide(1 - Y, 1 - A))
    for i in reversed(range(L)):
        linear_cache, Z = caches[i]
        dZ = sigmoid_backward(dA, Z) if i == L - 1 else relu_backward(dA, Z)
        dA, grads["dW" + str(i + 1)], grads["db" + str(i + 1)] = linear_backward(dZ, linear_cache)
    return cost, grads


def check():
    np.random.seed(4)
    dims = [5, 4, 4, 3, 1]
    parameters = {}
    for i in range(1, len(dims)):
        parameters[f"W{i}"] = np.random.randn(dims[i], dims[i - 1]) * 0.6
        parameters[f"b{i}"] = np.random.rand(dims[i], 1) * 0.4
    return gv.check(
        model, parameters, np.random.randn(5, 6), np.array([[1, 0, 0, 1, 1, 0]]), grad=True
    )
