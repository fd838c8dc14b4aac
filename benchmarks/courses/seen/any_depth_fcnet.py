"""A fully connected net of any depth, built from affine and ReLU helpers."""

import numpy as np

import gradviz as gv


def affine_forward(x, w, b):
    return x.reshape(x.shape[0], -1).dot(w) + b, (x, w)


def affine_backward(dout, cache):
    x, w = cache
    dx = dout.dot(w.T).reshape(x.shape)
    dw = x.reshape(x.shape[0], -1).T.dot(dout)
    # slip: dw = x.reshape(-1, x.shape[0]).dot(dout)
    db = dout.sum(axis=0)
    # slip: db = dout.sum(axis=0) / x.shape[0]
    return dx, dw, db


def relu_backward(dout, x):
    dx = dout * (x > 0)
    # slip: dx = dout * (dout > 0)
    return dx


class FullyConnectedNet:
    def __init__(self, dims, reg, rng):
        self.num_layers, self.reg, self.params = len(dims) - 1, reg, {}
        for i in range(1, len(dims)):
            self.params[f"W{i}"] = 0.5 * rng.normal(size=(dims[i - 1], dims[i]))
            self.params[f"b{i}"] = 0.1 * rng.normal(size=dims[i])

    def loss(self, X, y):
        out, fc_caches, relu_caches, penalty = X, {}, {}, 0.0
        for i in range(1, self.num_layers + 1):
            W, b = self.params[f"W{i}"], self.params[f"b{i}"]
            out, fc_caches[i] = affine_forward(out, W, b)
            penalty += 0.5 * self.reg * np.sum(W**2)
            if i < self.num_layers:
                relu_caches[i] = out
                out = np.maximum(0, out)
        N = X.shape[0]
        shifted = out - out.max(axis=1, keepdims=True)
        log_probs = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
        loss = -log_probs[np.arange(N), y].sum() / N + penalty
        grads = {}
        dout = np.exp(log_probs)
        # slip: dout = log_probs.copy()
        dout[np.arange(N), y] -= 1
        dout /= N
        for i in range(self.num_layers, 0, -1):
            if i < self.num_layers:
                dout = relu_backward(dout, relu_caches[i])
            dout, dw, db = affine_backward(dout, fc_caches[i])
            grads[f"W{i}"] = dw + self.reg * self.params[f"W{i}"]
            # slip: grads[f"W{i}"] = dw + self.reg * np.sum(self.params[f"W{i}"])
            grads[f"b{i}"] = db
        return loss, grads


def check():
    rng = np.random.default_rng(2)
    model = FullyConnectedNet([6, 7, 5, 3], 0.1, rng)
    X, y = rng.normal(size=(4, 2, 3)), np.array([2, 0, 1, 0])

    def f(W1, b1, W2, b2, W3, b3):
        model.params = {"W1": W1, "b1": b1, "W2": W2, "b2": b2, "W3": W3, "b3": b3}
        return model.loss(X, y)

    return gv.check(f, *model.params.values(), grad=True)
