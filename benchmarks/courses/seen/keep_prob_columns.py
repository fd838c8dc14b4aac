"""Inverted dropout after two hidden layers, examples in columns."""

import numpy as np

import gradviz as gv

keep_prob = 0.8


def forward_with_dropout(X, W1, W2, W3):
    A1 = np.tanh(np.dot(W1, X))
    D1 = np.random.rand(A1.shape[0], A1.shape[1]) < keep_prob
    H1 = A1 * D1 / keep_prob
    Z2 = np.dot(W2, H1)
    A2 = np.maximum(0, Z2)
    D2 = np.random.rand(A2.shape[0], A2.shape[1]) < keep_prob
    A2 = A2 * D2
    A2 = A2 / keep_prob
    return np.dot(W3, A2), (X, W1, A1, D1, H1, W2, Z2, D2, A2, W3)


def backward_with_dropout(dZ3, cache):
    X, W1, A1, D1, H1, W2, Z2, D2, A2, W3 = cache
    # slip: X, W1, A1, D1, H1, W2, Z2, A2, D2, W3 = cache
    dW3 = np.dot(dZ3, A2.T)
    dA2 = np.dot(W3.T, dZ3)
    dA2 = dA2 * D2
    # slip: dA2 = dA2 * D1
    dA2 = dA2 / keep_prob
    # slip: dA2 = dA2 * keep_prob
    dZ2 = dA2 * (Z2 > 0)
    dW2 = np.dot(dZ2, H1.T)
    # slip: dW2 = np.dot(dZ2, A1.T)
    dH1 = np.dot(W2.T, dZ2)
    dA1 = dH1 * D1 / keep_prob
    # slip: dA1 = dH1 * D1
    dZ1 = dA1 * (1 - A1**2)
    # slip: dZ1 = dA1 * (1 - H1**2)
    dW1 = np.dot(dZ1, X.T)
    dX = np.dot(W1.T, dZ1)
    return dX, dW1, dW2, dW3


def check():
    np.random.seed(3)
    return gv.check_layer(
        forward_with_dropout,
        backward_with_dropout,
        np.random.randn(3, 6),
        np.random.randn(4, 3),
        np.random.randn(4, 4),
        np.random.randn(2, 4),
    )
