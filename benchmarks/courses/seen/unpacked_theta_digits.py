"""Exercise 4, ported from Octave: all weights in one vector, the biases in the first column."""

import numpy as np

import gradviz as gv

n_in, n_hid, n_out = 3, 4, 3


def g(z):
    return 1.0 / (1.0 + np.exp(-z))


def gPrime(z):
    return g(z) * (1 - g(z))
    # slip: return g(z) * g(1 - z)


def nnCost(nn_params, X, y, lmbda):
    cut = n_hid * (n_in + 1)
    T1 = nn_params[:cut].reshape(n_hid, n_in + 1)
    T2 = nn_params[cut:].reshape(n_out, n_hid + 1)
    m = X.shape[0]
    J = 0
    Delta1 = np.zeros(T1.shape)
    Delta2 = np.zeros(T2.shape)
    for t in range(m):
        a1 = np.concatenate(([1.0], X[t]))
        z2 = T1.dot(a1)
        a2 = np.concatenate(([1.0], g(z2)))
        a3 = g(T2.dot(a2))
        yk = np.eye(n_out)[y[t]]
        J = J - np.sum(yk * np.log(a3) + (1 - yk) * np.log(1 - a3)) / m
        d3 = a3 - yk
        # slip: d3 = a3 - y[t]
        d2 = T2.T.dot(d3)[1:] * gPrime(z2)
        # slip: d2 = T2.T.dot(d3)[:-1] * gPrime(z2)
        Delta1 = Delta1 + np.outer(d2, a1)
        Delta2 = Delta2 + np.outer(d3, a2)
    J = J + lmbda / (2 * m) * (np.sum(T1[:, 1:] ** 2) + np.sum(T2[:, 1:] ** 2))
    Delta1[:, 1:] += lmbda * T1[:, 1:]
    # slip: Delta1[1:, :] += lmbda * T1[1:, :]
    Delta2[:, 1:] += lmbda * T2[:, 1:]
    grad = np.concatenate((Delta1.ravel(), Delta2.ravel())) / m
    # slip: grad = np.concatenate((Delta1.ravel("F"), Delta2.ravel("F"))) / m
    return J, grad


def check():
    np.random.seed(29)
    nn_params = np.random.randn(31) * 0.5
    X = np.random.randn(5, n_in)
    y = np.array([0, 2, 1, 2, 0])
    return gv.check(nnCost, nn_params, X, y, 1.5, grad=True, wrt="nn_params")
