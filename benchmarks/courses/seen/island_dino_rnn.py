"""A character-level RNN for dinosaur names, with a helper for each step back."""

import numpy as np

import gradviz as gv


def rnn_forward(parameters, X, Y):
    Wax, Waa, Wya = parameters["Wax"], parameters["Waa"], parameters["Wya"]
    x, a, y_hat = {}, {-1: np.zeros((Waa.shape[0], 1))}, {}
    loss = 0
    for t in range(len(X)):
        x[t] = np.zeros((Wax.shape[1], 1))
        x[t][X[t]] = 1
        a[t] = np.tanh(np.dot(Wax, x[t]) + np.dot(Waa, a[t - 1]) + parameters["b"])
        e = np.exp(np.dot(Wya, a[t]) + parameters["by"])
        y_hat[t] = e / e.sum(axis=0)
        loss -= np.log(y_hat[t][Y[t], 0])
    return loss, (y_hat, a, x)


def rnn_step_backward(dy, gradients, parameters, x, a, a_prev, da_next):
    gradients["dWya"] += np.dot(dy, a.T)
    gradients["dby"] += dy
    da = np.dot(parameters["Wya"].T, dy) + da_next
    # slip: da = np.dot(parameters["Wya"].T, dy)
    daraw = (1 - a * a) * da
    gradients["db"] += daraw
    # slip: gradients["db"] += da
    gradients["dWax"] += np.dot(daraw, x.T)
    gradients["dWaa"] += np.dot(daraw, a_prev.T)
    # slip: gradients["dWaa"] += np.dot(daraw, a.T)
    return np.dot(parameters["Waa"].T, daraw)


def rnn_backward(parameters, X, Y, cache):
    y_hat, a, x = cache
    gradients = {"d" + name: np.zeros_like(value) for name, value in parameters.items()}
    da_next = np.zeros_like(a[0])
    for t in reversed(range(len(X))):
        # slip: for t in range(len(X)):
        dy = np.copy(y_hat[t])
        dy[Y[t]] -= 1
        # slip: dy[X[t]] -= 1
        da_next = rnn_step_backward(dy, gradients, parameters, x[t], a[t], a[t - 1], da_next)
    return gradients


def check():
    np.random.seed(14)
    shapes = {"Wax": (4, 5), "Waa": (4, 4), "Wya": (5, 4), "b": (4, 1), "by": (5, 1)}
    parameters = {name: np.random.randn(*shape) * 0.5 for name, shape in shapes.items()}
    return gv.check(rnn_forward, parameters, [0, 3, 1, 4, 1], [3, 1, 4, 1, 0], grad=rnn_backward)
