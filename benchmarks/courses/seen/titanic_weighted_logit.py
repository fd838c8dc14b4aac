"""Logistic regression with class weights and an elastic net that spares the intercept."""

import numpy as np

import gradviz as gv

L1, L2, POS_WEIGHT = 0.02, 0.1, 2.5


def predict(theta, X):
    return 1 / (1 + np.exp(-(theta[0] + X @ theta[1:])))


def objective(theta, X, y):
    p = predict(theta, X)
    fit = -np.mean(POS_WEIGHT * y * np.log(p) + (1 - y) * np.log(1 - p))
    return fit + L1 * np.abs(theta[1:]).sum() + L2 / (2 * len(y)) * np.sum(theta[1:] ** 2)


def gradient(theta, X, y):
    n = len(y)
    obs_weight = np.where(y == 1, POS_WEIGHT, 1.0)
    # slip: obs_weight = np.where(y == 1, 1.0, POS_WEIGHT)
    resid = obs_weight * (predict(theta, X) - y)
    # slip: resid = obs_weight * predict(theta, X) - y
    grad = np.zeros_like(theta)
    grad[0] = resid.mean()
    # slip: grad[0] = resid.mean() + L2 / n * theta[0]
    grad[1:] = X.T @ resid / n
    grad[1:] += L1 * np.sign(theta[1:])
    # slip: grad[1:] += L1
    grad[1:] += L2 / n * theta[1:]
    # slip: grad[1:] += L2 * theta[1:]
    return grad


def check():
    rng = np.random.default_rng(18)
    X, y = rng.normal(size=(8, 3)), np.array([0, 1, 0, 0, 1, 0, 1, 0])
    theta = np.array([0.4, -0.7, 0.3, 1.1])
    return gv.check(objective, theta, X, y, grad=gradient, wrt="theta")
