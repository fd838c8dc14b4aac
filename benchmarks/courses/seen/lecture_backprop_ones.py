"""Sigmoid network with bias units prepended and a regularised cost, ported from Octave."""

import numpy as np

import gradviz as gv


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def sigmoid_gradient(z):
    g = sigmoid(z)
    return g * (1 - g)


def nn_cost(Theta1, Theta2, X, Y, lam):
    m = X.shape[0]
    a1 = np.hstack([np.ones((m, 1)), X])
    z2 = a1 @ Theta1.T
    a2 = np.hstack([np.ones((m, 1)), sigmoid(z2)])
    a3 = sigmoid(a2 @ Theta2.T)
    J = -np.sum(Y * np.log(a3) + (1 - Y) * np.log(1 - a3)) / m
    J += lam / (2 * m) * (np.sum(Theta1[:, 1:] ** 2) + np.sum(Theta2[:, 1:] ** 2))
    d3 = a3 - Y
    # slip: d3 = (a3 - Y) * a3 * (1 - a3)
    d2 = (d3 @ Theta2[:, 1:]) * sigmoid_gradient(z2)
    # slip: d2 = (d3 @ Theta2[:, :-1]) * sigmoid_gradient(z2)
    # slip: d2 = (d3 @ Theta2[:, 1:]) * sigmoid_gradient(a2[:, 1:])
    Theta1_grad = d2.T @ a1 / m
    Theta2_grad = d3.T @ a2 / m
    Theta1_grad[:, 1:] += lam / m * Theta1[:, 1:]
    # slip: Theta1_grad += lam / m * Theta1
    Theta2_grad[:, 1:] += lam / m * Theta2[:, 1:]
    # slip: Theta2_grad[:, 1:] += lam * Theta2[:, 1:]
    return J, {"Theta1": Theta1_grad, "Theta2": Theta2_grad}


def check():
    rng = np.random.default_rng(1)
    X, Y = rng.normal(size=(6, 4)), np.eye(3)[rng.integers(0, 3, 6)]
    Theta1, Theta2 = rng.normal(size=(5, 5)), rng.normal(size=(3, 6))
    return gv.check(nn_cost, Theta1, Theta2, X, Y, 0.7, grad=True)
