"""Regularised logistic regression with an unpenalised intercept (after Ng)."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def cost_function(theta, X, y, lambda_):
    m = len(y)
    h = sigmoid(X @ theta)
    J = -(y @ np.log(h) + (1 - y) @ np.log(1 - h)) / m
    return J + lambda_ / (2 * m) * np.sum(theta[1:] ** 2)


def gradient(theta, X, y, lambda_):
    m = len(y)
    h = sigmoid(X @ theta)
    # slip: h = X @ theta
    error = h - y
    # slip: error = (h - y) * h * (1 - h)
    grad = X.T @ error / m
    # slip: grad = X.T @ error
    penalty = lambda_ / m * theta
    # slip: penalty = lambda_ / (2 * m) * theta
    grad[1:] += penalty[1:]
    # slip: grad += penalty
    return grad


def check():
    rng = np.random.default_rng(23)
    X = np.column_stack([np.ones(10), rng.normal(size=(10, 3))])
    y = rng.integers(0, 2, size=10)
    return gv.check(cost_function, rng.normal(size=4), X, y, 1.5, grad=gradient)
