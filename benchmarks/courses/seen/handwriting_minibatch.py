"""Sum the cross-entropy gradients of a mini-batch, with weight decay."""

import numpy as np

import gradviz as gv


def sigmoid(z):
    return 1.0 / (1.0 + np.exp(-z))


def total_cost(w_h, b_h, w_o, b_o, xs, ys, lmbda):
    cost = 0.0
    for x, y in zip(xs, ys, strict=True):
        a = sigmoid(np.dot(w_o, sigmoid(np.dot(w_h, x) + b_h)) + b_o)
        cost += np.sum(-y * np.log(a) - (1 - y) * np.log(1 - a)) / len(xs)
    return cost + 0.5 * (lmbda / len(xs)) * (np.sum(w_h**2) + np.sum(w_o**2))


def gradients(w_h, b_h, w_o, b_o, xs, ys, lmbda):
    n = len(xs)
    nabla_wh, nabla_bh = np.zeros(w_h.shape), np.zeros(b_h.shape)
    nabla_wo, nabla_bo = np.zeros(w_o.shape), np.zeros(b_o.shape)
    for x, y in zip(xs, ys, strict=True):
        hidden = sigmoid(np.dot(w_h, x) + b_h)
        a = sigmoid(np.dot(w_o, hidden) + b_o)
        delta_o = a - y
        # slip: delta_o = y - a
        nabla_bo += delta_o
        # slip: nabla_bo = delta_o
        nabla_wo += np.outer(delta_o, hidden)
        delta_h = np.dot(w_o.T, delta_o) * hidden * (1 - hidden)
        # slip: delta_h = np.dot(w_o.T, delta_o) * hidden * 1 - hidden
        nabla_bh += delta_h
        nabla_wh += np.outer(delta_h, x)
        # slip: nabla_wh += np.outer(x, delta_h)
    nabla_wh = nabla_wh / n + (lmbda / n) * w_h
    nabla_wo = nabla_wo / n + (lmbda / n) * w_o
    # slip: nabla_wo = nabla_wo / n + lmbda * w_o
    return nabla_wh, nabla_bh / n, nabla_wo, nabla_bo / n, None, None, None


def check():
    np.random.seed(6)
    xs, ys = np.random.rand(5, 4), np.eye(3)[[0, 2, 1, 1, 0]]
    return gv.check(
        total_cost,
        np.random.randn(4, 4),
        np.random.randn(4),
        np.random.randn(3, 4),
        np.random.randn(3),
        xs,
        ys,
        0.5,
        grad=gradients,
    )
