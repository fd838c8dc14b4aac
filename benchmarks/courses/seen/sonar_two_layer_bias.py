"""Two-layer sigmoid network with bias columns folded into the weights."""

import numpy as np

import gradviz as gv


def g(z):
    return 1 / (1 + np.exp(-z))


def add_ones(a):
    return np.hstack([np.ones((len(a), 1)), a])


def without_bias(theta):
    return np.hstack([np.zeros((len(theta), 1)), theta[:, 1:]])


def nn_cost(alpha, beta, X, t, lamda):
    m = len(X)
    a1 = add_ones(X)
    z2 = a1 @ alpha.T
    a2 = add_ones(g(z2))
    h = g(a2 @ beta.T)
    J = -np.sum(t * np.log(h) + (1 - t) * np.log(1 - h)) / m
    J += lamda / (2 * m) * (np.sum(alpha[:, 1:] ** 2) + np.sum(beta[:, 1:] ** 2))

    d3 = h - t
    # slip: d3 = np.round(h) - t
    back = d3 @ beta[:, 1:]
    # slip: back = d3 @ beta[:, :-1]
    d2 = back * g(z2) * (1 - g(z2))
    # slip: d2 = back * g(a2[:, 1:]) * (1 - g(a2[:, 1:]))
    alpha_grad = d2.T @ a1 / m + lamda / m * without_bias(alpha)
    # slip: alpha_grad = d2.T @ a1 / m + lamda / m * alpha
    beta_grad = d3.T @ a2 / m + lamda / m * without_bias(beta)
    # slip: beta_grad = d3.T @ a2 / m + lamda / 2 * m * without_bias(beta)
    return J, {"alpha_grad": alpha_grad, "beta_grad": beta_grad}


def check():
    rng = np.random.default_rng(30)
    alpha, beta = rng.normal(size=(3, 5)), rng.normal(size=(1, 4))
    X, t = rng.normal(size=(7, 4)), rng.integers(2, size=(7, 1))
    return gv.check(nn_cost, alpha, beta, X, t, 0.5, grad=True)
