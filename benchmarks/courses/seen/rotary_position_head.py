"""One attention head with rotary position embeddings."""

import numpy as np

import gradviz as gv


def angles(n, d):
    return np.arange(n)[:, None] / 100.0 ** (np.arange(d // 2) * 2 / d)


def rotate(u, phi):
    a, b = np.split(u, 2, axis=1)
    return np.hstack([a * np.cos(phi) - b * np.sin(phi), a * np.sin(phi) + b * np.cos(phi)])


def rotate_vjp(u_bar, phi):
    top, bottom = np.split(u_bar, 2, axis=1)
    a_bar = top * np.cos(phi) + bottom * np.sin(phi)
    # slip: a_bar = top * np.cos(phi) - bottom * np.sin(phi)
    b_bar = bottom * np.cos(phi) - top * np.sin(phi)
    return np.hstack([a_bar, b_bar])


def head(X, Wq, Wk, Wv):
    phi = angles(len(X), Wq.shape[1])
    Q, K, V = rotate(X @ Wq, phi), rotate(X @ Wk, phi), X @ Wv
    E = np.exp(Q @ K.T / np.sqrt(Q.shape[1]))
    A = E / E.sum(axis=1, keepdims=True)
    return A @ V, (X, Wq, Wk, Wv, Q, K, V, A, phi)


def head_vjp(Y_bar, cache):
    X, Wq, Wk, Wv, Q, K, V, A, phi = cache
    V_bar = A.T @ Y_bar
    A_bar = Y_bar @ V.T
    # slip: A_bar = V @ Y_bar.T
    S_bar = A * (A_bar - np.sum(A * A_bar, axis=1, keepdims=True))
    # slip: S_bar = A * (A_bar - np.sum(A * A_bar, axis=1))
    S_bar = S_bar / np.sqrt(Q.shape[1])
    Q_bar = rotate_vjp(S_bar @ K, phi)
    # slip: Q_bar = rotate_vjp(S_bar @ (X @ Wk), phi)
    K_bar = rotate_vjp(S_bar.T @ Q, phi)
    # slip: K_bar = S_bar.T @ Q
    X_bar = Q_bar @ Wq.T + K_bar @ Wk.T + V_bar @ Wv.T
    return X_bar, X.T @ Q_bar, X.T @ K_bar, X.T @ V_bar


def check():
    rng = np.random.default_rng(10)
    weights = [0.6 * rng.normal(size=(3, 4)) for _ in range(3)]
    return gv.check_layer(head, head_vjp, rng.normal(size=(5, 3)), *weights)
