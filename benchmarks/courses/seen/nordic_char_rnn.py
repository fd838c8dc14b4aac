"""A character RNN with one-hot columns, whose gradients are kept as row vectors."""

import numpy as np

import gradviz as gv


def ComputeLoss(U, W, V, b, c, X, Y):
    hs, ps, loss = [np.zeros((W.shape[0], 1))], [], 0.0
    for t in range(X.shape[1]):
        hs.append(np.tanh(W @ hs[-1] + U @ X[:, [t]] + b))
        o = V @ hs[-1] + c
        ps.append(np.exp(o) / np.sum(np.exp(o)))
        loss -= np.sum(Y[:, [t]] * np.log(ps[-1]))
    return loss, (np.hstack(hs), np.hstack(ps))


def ComputeGrads(W, V, X, Y, cache):
    Hs, P = cache
    m, tau = W.shape[0], X.shape[1]
    G = -(Y - P).T
    # slip: G = -(X - P).T
    grad_V = G.T @ Hs[:, 1:].T
    grad_c = G.sum(axis=0).reshape(-1, 1)
    A = np.zeros((tau + 1, m))
    for t in reversed(range(tau)):
        # slip: for t in range(tau):
        g_h = G[t] @ V + A[t + 1] @ W
        # slip: g_h = G[t] @ V + A[t + 1] @ W.T
        A[t] = g_h @ np.diag(1 - Hs[:, t + 1] ** 2)
        # slip: A[t] = g_h @ np.diag(1 - Hs[:, t] ** 2)
    grad_W = A[:tau].T @ Hs[:, :-1].T
    # slip: grad_W = A[:tau].T @ Hs[:, 1:].T
    grad_U = A[:tau].T @ X.T
    grad_b = A.sum(axis=0).reshape(-1, 1)
    return {"U": grad_U, "W": grad_W, "V": grad_V, "b": grad_b, "c": grad_c}


def check():
    rng = np.random.default_rng(13)
    text = np.eye(4)[:, [0, 2, 1, 3, 2, 0]]
    U, W, V = rng.normal(0, 0.5, (3, 4)), rng.normal(0, 0.5, (3, 3)), rng.normal(0, 0.5, (4, 3))
    b, c = rng.normal(0, 0.5, (3, 1)), rng.normal(0, 0.5, (4, 1))
    return gv.check(ComputeLoss, U, W, V, b, c, text[:, :-1], text[:, 1:], grad=ComputeGrads)
