"""Single-head causal self-attention for one sentence."""

import numpy as np

import gradviz as gv


def softmax(s):
    e = np.exp(s - s.max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)


def softmax_backward(dP, P):
    inner = np.sum(dP * P, axis=-1, keepdims=True)
    # slip: inner = np.sum(dP * P, axis=-1)
    return P * (dP - inner)
    # slip: return P * (1 - P) * dP


def attend(X, Wq, Wk, Wv):
    Q, K, V = X @ Wq, X @ Wk, X @ Wv
    allowed = np.tril(np.ones((len(X), len(X)), dtype=bool))
    P = softmax(np.where(allowed, Q @ K.T / np.sqrt(K.shape[1]), -1e9))
    return P @ V, (X, Wq, Wk, Wv, Q, K, V, P)


def attend_backward(dO, cache):
    X, Wq, Wk, Wv, Q, K, V, P = cache
    dV = P.T @ dO
    # slip: dV = P @ dO
    dP = dO @ V.T
    dS = softmax_backward(dP, P) / np.sqrt(K.shape[1])
    # slip: dS = softmax_backward(dP, P) / np.sqrt(X.shape[1])
    dQ = dS @ K
    dK = dS.T @ Q
    # slip: dK = dS @ Q
    dX = dQ @ Wq.T + dK @ Wk.T + dV @ Wv.T
    return dX, X.T @ dQ, X.T @ dK, X.T @ dV


def check():
    rng = np.random.default_rng(23)
    weights = 0.5 * rng.normal(size=(3, 5, 3))
    return gv.check_layer(attend, attend_backward, rng.normal(size=(4, 5)), *weights)
