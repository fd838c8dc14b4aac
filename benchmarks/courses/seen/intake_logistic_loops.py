"""Regularised logistic regression for admissions, written with plain loops."""

import numpy as np

import gradviz as gv


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def compute_cost_reg(w, b, X, y, lambda_):
    m = X.shape[0]
    total = 0.0
    for i in range(m):
        f_wb = sigmoid(np.dot(X[i], w) + b)
        total += -y[i] * np.log(f_wb) - (1 - y[i]) * np.log(1 - f_wb)
    return total / m + lambda_ / (2 * m) * np.sum(w**2)


def compute_gradient_reg(w, b, X, y, lambda_):
    m, n = X.shape
    dj_dw = np.zeros(n)
    dj_db = 0.0
    for i in range(m):
        # slip: for i in range(1, m):
        f_wb = sigmoid(np.dot(X[i], w) + b)
        # slip: f_wb = sigmoid(np.dot(X[i], w)) + b
        err = f_wb - y[i]
        for j in range(n):
            dj_dw[j] = dj_dw[j] + err * X[i, j]
            # slip: dj_dw[j] = err * X[i, j]
        dj_db = dj_db + err
    dj_dw = dj_dw / m
    dj_db = dj_db / m
    # slip: dj_db = dj_db / n
    for j in range(n):
        dj_dw[j] += (lambda_ / m) * w[j]
        # slip: dj_dw[j] += (lambda_ / m) * w[j] ** 2
    return dj_dw, dj_db, None, None, None


def check():
    np.random.seed(28)
    X, y = np.random.randn(7, 3), np.array([0, 1, 1, 0, 1, 0, 1])
    return gv.check(compute_cost_reg, np.random.randn(3), 0.4, X, y, 0.7, grad=compute_gradient_reg)
