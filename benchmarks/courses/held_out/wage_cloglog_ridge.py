"""Weighted complementary log-log regression with a ridge, after Stanford CS229's GLMs."""

import numpy as np

import gradviz as gv


def hypothesis(theta, X):
    eta = X @ theta[1:] + theta[0]
    return eta, 1 - np.exp(-np.exp(eta))


def cost(theta, X, y, w, lam):
    _, p = hypothesis(theta, X)
    loglik = y * np.log(p) + (1 - y) * np.log(1 - p)
    return -np.sum(w * loglik) / np.sum(w) + lam / 2 * np.sum(theta[1:] ** 2)


def gradient(theta, X, y, w, lam):
    eta, p = hypothesis(theta, X)
    dp = (1 - y) / (1 - p) - y / p
    # slip: dp = -(1 - y) / (1 - p) - y / p
    deta = dp * np.exp(eta) * (1 - p)
    # slip: deta = dp * p * (1 - p)
    deta = deta * w / np.sum(w)
    # slip: deta = deta * w / len(y)
    grad = np.zeros_like(theta)
    grad[0] = np.sum(deta)
    # slip: grad[0] = np.sum(deta) + lam * theta[0]
    grad[1:] = X.T @ deta + lam * theta[1:]
    # slip: grad[1:] = X.T @ deta + lam / len(y) * theta[1:]
    return {"theta": grad}


def check():
    rng = np.random.default_rng(25)

    def randn(*shape):
        return 0.7 * rng.standard_normal(shape)

    X, y, w = randn(6, 3), np.array([1, 0, 0, 1, 1, 0]), np.array([1, 2, 1, 3, 1, 2])
    return gv.check(cost, 0.5 * randn(4), X, y, w, 0.1, grad=gradient)
