"""A sigmoid network whose parameters are packed into one flat vector."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def sigmoid_grad(s):
    ds = s * (1 - s)
    # slip: ds = sigmoid(s) * (1 - sigmoid(s))
    return ds


def forward_backward_prop(data, labels, params, dimensions):
    Dx, H, Dy = dimensions
    ofs = Dx * H
    W1, b1 = params[:ofs].reshape(Dx, H), params[ofs : ofs + H]
    ofs += H
    W2, b2 = params[ofs : ofs + H * Dy].reshape(H, Dy), params[ofs + H * Dy :]
    h = sigmoid(np.dot(data, W1) + b1)
    theta = np.dot(h, W2) + b2
    yhat = np.exp(theta) / np.sum(np.exp(theta), axis=1, keepdims=True)
    cost = -np.sum(labels * np.log(yhat))

    d1 = yhat - labels
    # slip: d1 = (yhat - labels) / len(data)
    gradW2 = np.dot(h.T, d1)
    # slip: gradW2 = np.dot(d1.T, h)
    gradb2 = np.sum(d1, axis=0)
    d2 = np.dot(d1, W2.T)
    d3 = d2 * sigmoid_grad(h)
    gradW1 = np.dot(data.T, d3)
    gradb1 = np.sum(d3, axis=0)
    # slip: gradb1 = np.sum(d2, axis=0)
    grad = np.concatenate((gradW1.flatten(), gradb1, gradW2.flatten(), gradb2))
    # slip: grad = np.concatenate((gradW1.flatten(), gradW2.flatten(), gradb1, gradb2))
    return cost, grad


def check():
    rng = np.random.default_rng(20)
    data, labels = rng.normal(size=(6, 4)), np.eye(3)[rng.integers(3, size=6)]
    params = rng.normal(size=5 * 5 + 6 * 3)
    return gv.check(lambda p: forward_backward_prop(data, labels, p, (4, 5, 3)), params, grad=True)
