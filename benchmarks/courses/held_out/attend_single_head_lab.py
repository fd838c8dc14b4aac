"""Single-head causal self-attention for one sentence."""

import numpy as np

import gradviz as gv


def softmax(S):
    E = np.exp(S - S.max(axis=-1, keepdims=True))
    return E / E.sum(axis=-1, keepdims=True)


def attention(X, W_Q, W_K, W_V):
    Q, K, V = X @ W_Q, X @ W_K, X @ W_V
    S = Q @ K.T / np.sqrt(K.shape[1])
    P = softmax(np.where(np.tri(len(X), dtype=bool), S, -1e9))
    return P @ V, (X, W_Q, W_K, W_V, Q, K, V, P)


def attention_grad(dO, cache):
    X, W_Q, W_K, W_V, Q, K, V, P = cache
    dV = P.T @ dO
    # slip: dV = P @ dO
    dP = dO @ V.T
    dS = P * (dP - np.sum(dP * P, axis=-1, keepdims=True))
    # slip: dS = P * (dP - np.sum(dP * P, axis=-1))
    dS = dS / np.sqrt(K.shape[1])
    # slip: dS = dS / np.sqrt(X.shape[1])
    dQ = dS @ K
    dK = dS.T @ Q
    # slip: dK = dS @ Q
    dX = dQ @ W_Q.T + dK @ W_K.T + dV @ W_V.T
    # slip: dX = dQ @ W_Q.T + dK @ W_Q.T + dV @ W_V.T
    return dX, X.T @ dQ, X.T @ dK, X.T @ dV


def check():
    rng = np.random.default_rng(224)
    X = rng.normal(size=(4, 5))
    W_Q, W_K, W_V = 0.5 * rng.normal(size=(3, 5, 3))
    return gv.check_layer(attention, attention_grad, X, W_Q, W_K, W_V)
