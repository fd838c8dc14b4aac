"""Three-layer doodle classifier from affine and ReLU helpers, with weight decay."""

import numpy as np

import gradviz as gv


def affine(x, w, b):
    return x.reshape(len(x), -1) @ w + b, (x, w)


def affine_back(dout, cache):
    x, w = cache
    dx = (dout @ w.T).reshape(x.shape)
    dw = x.reshape(len(x), -1).T @ dout
    db = dout.sum(axis=0)
    # slip: db = dout.mean(axis=0)
    return dx, dw, db


def relu_back(dout, z):
    return dout * (z > 0)
    # slip: return dout * (dout > 0)


def softmax_loss(scores, y):
    n = len(y)
    e = np.exp(scores - scores.max(axis=1, keepdims=True))
    p = e / e.sum(axis=1, keepdims=True)
    loss = -np.log(p[np.arange(n), y]).mean()
    ds = p.copy()
    ds[np.arange(n), y] -= 1
    # slip: ds[:, y] -= 1
    return loss, ds / n


def objective(params, X, y, reg=0.05):
    z1, c1 = affine(X, params["W1"], params["b1"])
    z2, c2 = affine(np.maximum(z1, 0), params["W2"], params["b2"])
    scores, c3 = affine(np.maximum(z2, 0), params["W3"], params["b3"])
    loss, dscores = softmax_loss(scores, y)
    grads = {}
    da2, grads["W3"], grads["b3"] = affine_back(dscores, c3)
    da1, grads["W2"], grads["b2"] = affine_back(relu_back(da2, z2), c2)
    dz1 = relu_back(da1, z1)
    # slip: dz1 = relu_back(da1, z2)
    _, grads["W1"], grads["b1"] = affine_back(dz1, c1)
    for k in ("W1", "W2", "W3"):
        loss += reg * np.sum(params[k] ** 2)
        grads[k] += 2 * reg * params[k]
        # slip: grads[k] += reg * params[k]
    return loss, grads


def check():
    rng = np.random.default_rng(1)
    sizes = [9, 5, 5, 3]
    params = {}
    for i in range(1, 4):
        params[f"W{i}"] = 0.5 * rng.normal(size=(sizes[i - 1], sizes[i]))
        params[f"b{i}"] = 0.1 * rng.normal(size=sizes[i])
    X = rng.normal(size=(6, 3, 3))
    y = np.array([0, 2, 1, 1, 0, 2])
    return gv.check(lambda params: objective(params, X, y), params, grad=True)
