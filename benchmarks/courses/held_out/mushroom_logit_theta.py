"""Regularised logistic regression; the intercept is not penalised."""

import numpy as np

import gradviz as gv

np.random.seed(26)
X = np.c_[np.ones(8), np.random.randn(8, 3)]
y = np.array([0, 1, 1, 0, 1, 0, 0, 1])
lambda_ = 1.5


def g(z):
    return 1 / (1 + np.exp(-z))


def costFunctionReg(theta):
    m = y.size
    h = g(X @ theta)
    J = (-y @ np.log(h) - (1 - y) @ np.log(1 - h)) / m
    return J + lambda_ / (2 * m) * np.sum(theta[1:] ** 2)


def gradientReg(theta):
    m = y.size
    h = g(X @ theta)
    # slip: h = X @ theta
    residual = h - y
    # slip: residual = y - h
    grad = X.T @ residual / m
    # slip: grad = X.T @ residual
    grad[1:] += lambda_ / m * theta[1:]
    # slip: grad += lambda_ / m * theta
    # slip: grad[1:] += lambda_ / m * np.sum(theta[1:])
    return grad


def check():
    return gv.check(costFunctionReg, np.array([0.4, -0.7, 1.1, 0.3]), grad=gradientReg)
