"""A softplus regressor of any depth, with its parameters in a dict."""

import numpy as np

import gradviz as gv

L = 3


def softplus(z):
    return np.log(1 + np.exp(z))


def softplus_prime(z):
    return 1 / (1 + np.exp(-z))
    # slip: return 1 / (1 + np.exp(z))


def objective(params, inputs, targets):
    a, z = {0: inputs}, {}
    for k in range(1, L + 1):
        z[k] = params[f"W{k}"] @ a[k - 1] + params[f"b{k}"]
        a[k] = softplus(z[k]) if k < L else z[k]
    n = inputs.shape[1]
    J = np.sum((a[L] - targets) ** 2) / n

    grads = {}
    delta = 2 * (a[L] - targets) / n
    # slip: delta = (a[L] - targets) / n
    for k in range(L, 0, -1):
        grads[f"W{k}"] = delta @ a[k - 1].T
        grads[f"b{k}"] = delta.sum(axis=1, keepdims=True)
        # slip: grads[f"b{k}"] = delta[:, :1]
        if k > 1:
            back = params[f"W{k}"].T @ delta
            # slip: back = grads[f"W{k}"].T @ delta
            delta = back * softplus_prime(z[k - 1])
            # slip: delta = back * softplus_prime(a[k - 1])
    return J, grads


def check():
    rng = np.random.default_rng(8)
    widths = [3, 5, 4, 1]
    params = {}
    for k in range(1, L + 1):
        params[f"W{k}"] = 0.7 * rng.normal(size=(widths[k], widths[k - 1]))
        params[f"b{k}"] = 0.1 * rng.normal(size=(widths[k], 1))
    inputs, targets = rng.normal(size=(3, 6)), rng.normal(size=(1, 6))
    return gv.check(lambda p: objective(p, inputs, targets), params, grad=True)
