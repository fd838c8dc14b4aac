"""One example through a network whose biases are the first column of each matrix."""

import numpy as np

import gradviz as gv


def nn_forward(alpha, beta, x, y):
    x1 = np.concatenate(([1.0], x))
    a = alpha @ x1
    z = 1 / (1 + np.exp(-a))
    z1 = np.concatenate(([1.0], z))
    b = beta @ z1
    y_hat = np.exp(b) / np.sum(np.exp(b))
    return -np.log(y_hat[y]), (x1, z, z1, y_hat)


def nn_backward(beta, y, cache):
    x1, z, z1, y_hat = cache
    g_b = y_hat - np.eye(len(y_hat))[y]
    # slip: g_b = y_hat - y
    g_beta = np.outer(g_b, z1)
    # slip: g_beta = np.outer(y_hat, z1)
    beta_star = beta[:, 1:]
    # slip: beta_star = beta[:, :-1]
    g_z = beta_star.T @ g_b
    g_a = g_z * z * (1 - z)
    # slip: g_a = g_z * z.dot(1 - z)
    g_alpha = np.outer(g_a, x1)
    return g_alpha, g_beta


def check():
    rng = np.random.default_rng(31)
    alpha, beta = rng.uniform(-1, 1, (4, 6)), rng.uniform(-1, 1, (3, 5))
    return gv.check(nn_forward, alpha, beta, rng.normal(size=5), 2, grad=nn_backward)
