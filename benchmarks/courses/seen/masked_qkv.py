"""Batched scaled dot-product attention with a causal mask."""

import numpy as np

import gradviz as gv


def sdpa(Q, K, V):
    T, dk = Q.shape[1:]
    S = Q @ K.transpose(0, 2, 1) / np.sqrt(dk)
    S = np.where(np.tril(np.ones((T, T))) == 1, S, -1e9)
    A = np.exp(S - S.max(-1, keepdims=True))
    A = A / A.sum(-1, keepdims=True)
    return A @ V, (Q, K, V, A)


def sdpa_backward(dO, cache):
    Q, K, V, A = cache
    dV = A.transpose(0, 2, 1) @ dO
    # slip: dV = A @ dO
    dA = dO @ V.transpose(0, 2, 1)
    dS = A * (dA - (dA * A).sum(-1, keepdims=True))
    # slip: dS = dA * A * (1 - A)
    # slip: dS = A * (dA - (dA * A).sum(1, keepdims=True))
    dS = dS / np.sqrt(Q.shape[-1])
    # slip: dS = dS / np.sqrt(Q.shape[1])
    dQ = dS @ K
    dK = dS.transpose(0, 2, 1) @ Q
    # slip: dK = dS @ Q
    return dQ, dK, dV


def check():
    Q, K, V = np.random.default_rng(19).normal(size=(3, 2, 4, 3))
    return gv.check_layer(sdpa, sdpa_backward, Q, K, V)
