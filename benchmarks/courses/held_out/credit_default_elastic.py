"""Logistic regression for credit default, with an elastic-net penalty on all but the intercept."""

import numpy as np

import gradviz as gv

L1, L2 = 0.03, 0.2


def hypothesis(theta, X):
    return 1 / (1 + np.exp(-X @ theta))


def costFunction(theta, X, y):
    h = hypothesis(theta, X)
    J = -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h))
    return J + L1 * np.sum(np.abs(theta[1:])) + L2 / (2 * len(y)) * np.sum(theta[1:] ** 2)


def gradient(theta, X, y):
    m = len(y)
    error = hypothesis(theta, X) - y
    # slip: error = y - hypothesis(theta, X)
    # slip: error = (hypothesis(theta, X) > 0.5) - y
    grad = X.T @ error / m
    # slip: grad = X.T @ error
    grad[1:] += L2 / m * theta[1:]
    # slip: grad += L2 / m * theta
    grad[1:] += L1 * np.sign(theta[1:])
    # slip: grad[1:] += L1 * np.abs(theta[1:])
    return grad


def check():
    rng = np.random.default_rng(229)
    X = np.c_[np.ones(10), rng.normal(size=(10, 3))]
    y = rng.integers(0, 2, 10)
    theta = np.array([0.4, -0.8, 0.3, 1.1])
    return gv.check(costFunction, theta, X, y, grad=gradient)
