"""Perceptron a deux couches cachees, exemples en colonnes, perte softmax."""

import numpy as np

import gradviz as gv


def propagation(X, y, W1, b1, W2, b2, W3, b3):
    Z1 = W1.dot(X) + b1
    A1 = np.maximum(0, Z1)
    Z2 = W2.dot(A1) + b2
    A2 = np.tanh(Z2)
    Z3 = W3.dot(A2) + b3
    A3 = np.exp(Z3) / np.exp(Z3).sum(axis=0, keepdims=True)
    perte = -np.sum(y * np.log(A3)) / X.shape[1]
    return perte, {"Z1": Z1, "A1": A1, "A2": A2, "A3": A3}


def retropropagation(X, y, W2, W3, cache):
    m = X.shape[1]
    # slip: m = X.shape[0]
    A1, A2, A3 = cache["A1"], cache["A2"], cache["A3"]
    dZ3 = A3 - y
    dW3 = 1 / m * dZ3.dot(A2.T)
    # slip: dW3 = 1 / m * dZ3.dot(A1.T)
    db3 = 1 / m * np.sum(dZ3, axis=1, keepdims=True)
    dZ2 = W3.T.dot(dZ3) * (1 - A2**2)
    dW2 = 1 / m * dZ2.dot(A1.T)
    db2 = 1 / m * np.sum(dZ2, axis=1, keepdims=True)
    # slip: db2 = 1 / m * np.mean(dZ2, axis=1, keepdims=True)
    dZ1 = W2.T.dot(dZ2) * (cache["Z1"] > 0)
    # slip: dZ1 = W2.dot(dZ2) * (cache["Z1"] > 0)
    # slip: dZ1 = W2.T.dot(dZ2) * (A1 >= 0)
    dW1 = 1 / m * dZ1.dot(X.T)
    db1 = 1 / m * np.sum(dZ1, axis=1, keepdims=True)
    return {"dW1": dW1, "db1": db1, "dW2": dW2, "db2": db2, "dW3": dW3, "db3": db3}


def check():
    rng = np.random.default_rng(3)
    X, y = rng.normal(size=(3, 7)), np.eye(2)[:, rng.integers(0, 2, 7)]
    poids = [
        rng.normal(size=(4, 3)),
        rng.normal(size=(4, 1)),
        rng.normal(0, 0.5, (4, 4)),
        rng.normal(size=(4, 1)),
    ]
    poids += [rng.normal(size=(2, 4)), rng.normal(size=(2, 1))]
    return gv.check(propagation, X, y, *poids, grad=retropropagation)
