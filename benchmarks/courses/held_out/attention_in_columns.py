"""Self-attention with tokens in columns (after Prince, Understanding Deep Learning)."""

import numpy as np

import gradviz as gv


def softmax_cols(a):
    e = np.exp(a - a.max(axis=0, keepdims=True))
    return e / e.sum(axis=0, keepdims=True)


def attend(X, omega_q, omega_k, omega_v):
    Q, K, V = omega_q @ X, omega_k @ X, omega_v @ X
    A = softmax_cols(K.T @ Q / np.sqrt(Q.shape[0]))
    return V @ A, (X, Q, K, V, A, omega_q, omega_k, omega_v)


def attend_backward(dl_dout, cache):
    X, Q, K, V, A, omega_q, omega_k, omega_v = cache
    dl_dV = dl_dout @ A.T
    # slip: dl_dV = dl_dout @ A
    dl_dA = V.T @ dl_dout
    dl_dS = A * (dl_dA - np.sum(dl_dA * A, axis=0, keepdims=True))
    # slip: dl_dS = A * (dl_dA - np.sum(dl_dA * A, axis=1, keepdims=True))
    dl_dS = dl_dS / np.sqrt(Q.shape[0])
    # slip: dl_dS = dl_dS / np.sqrt(Q.shape[1])
    dl_dQ = K @ dl_dS
    dl_dK = Q @ dl_dS.T
    # slip: dl_dK = K @ dl_dS.T
    dl_dX = omega_q.T @ dl_dQ + omega_k.T @ dl_dK + omega_v.T @ dl_dV
    # slip: dl_dX = omega_v.T @ dl_dV
    return dl_dX, dl_dQ @ X.T, dl_dK @ X.T, dl_dV @ X.T


def check():
    rng = np.random.default_rng(20)
    omegas = [0.6 * rng.normal(size=(3, 4)) for _ in range(3)]
    return gv.check_layer(attend, attend_backward, rng.normal(size=(4, 5)), *omegas)
