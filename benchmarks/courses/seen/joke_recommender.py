"""Collaborative filtering with all parameters unrolled into one vector."""

import numpy as np

import gradviz as gv

num_jokes, num_users, num_features = 4, 4, 3


def cofi_cost_func(params, Y, rated, lambda_):
    X = params[: num_jokes * num_features].reshape(num_jokes, num_features)
    Theta = params[num_jokes * num_features :].reshape(num_users, num_features)
    error = X @ Theta.T - Y
    J = 0.5 * np.sum(rated * error**2)
    J += lambda_ / 2 * (np.sum(Theta**2) + np.sum(X**2))

    masked = error * rated
    # slip: masked = X @ Theta.T - Y * rated
    X_grad = masked @ Theta
    Theta_grad = masked.T @ X
    # slip: Theta_grad = masked @ X
    X_grad += lambda_ * X
    # slip: X_grad += lambda_ * Theta
    Theta_grad += lambda_ * Theta
    # slip: Theta_grad[:, 1:] += lambda_ * Theta[:, 1:]
    grad = np.concatenate([X_grad.ravel(), Theta_grad.ravel()])
    # slip: grad = np.concatenate([X_grad.ravel("F"), Theta_grad.ravel("F")])
    return J, grad


def check():
    np.random.seed(27)
    rated = np.random.rand(num_jokes, num_users) > 0.35
    Y = np.random.randint(1, 6, size=rated.shape) * rated
    params = np.random.randn((num_jokes + num_users) * num_features)
    return gv.check(cofi_cost_func, params, Y, rated, 1.5, grad=True)
