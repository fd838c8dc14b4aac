"""Self-attention with tokens in columns, after Understanding Deep Learning."""

import numpy as np

import gradviz as gv


def softmax_cols(S):
    E = np.exp(S - S.max(axis=0))
    return E / E.sum(axis=0)


def attend(X, omega_q, omega_k, omega_v):
    Q, K, V = omega_q @ X, omega_k @ X, omega_v @ X
    A = softmax_cols(K.T @ Q / np.sqrt(len(Q)))
    return V @ A, (X, omega_q, omega_k, omega_v, Q, K, V, A)


def attend_backward(dl_dY, cache):
    X, omega_q, omega_k, omega_v, Q, K, V, A = cache
    dl_dV = dl_dY @ A.T
    # slip: dl_dV = dl_dY @ A
    dl_dA = V.T @ dl_dY
    dl_dS = A * (dl_dA - np.sum(A * dl_dA, axis=0, keepdims=True))
    # slip: dl_dS = A * (dl_dA - np.sum(A * dl_dA, axis=1, keepdims=True))
    dl_dS = dl_dS / np.sqrt(len(Q))
    # slip: dl_dS = dl_dS / np.sqrt(len(X))
    dl_dQ = K @ dl_dS
    dl_dK = Q @ dl_dS.T
    # slip: dl_dK = Q @ dl_dS
    dl_dX = omega_q.T @ dl_dQ + omega_k.T @ dl_dK + omega_v.T @ dl_dV
    # slip: dl_dX = omega_v.T @ dl_dV
    return dl_dX, dl_dQ @ X.T, dl_dK @ X.T, dl_dV @ X.T


def check():
    rng = np.random.default_rng(22)

    def rand(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(attend, attend_backward, rand(4, 5), rand(3, 4), rand(3, 4), rand(2, 4))
