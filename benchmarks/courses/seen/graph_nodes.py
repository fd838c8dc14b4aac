"""A graph convolution network, trained on the nodes that have labels."""

import numpy as np

import gradviz as gv

rng = np.random.default_rng(6)
adj = np.eye(6)
for p, q in [(0, 1), (0, 2), (0, 3), (1, 2), (3, 4), (4, 5)]:
    adj[p, q] = adj[q, p] = 1
A_hat = adj / adj.sum(axis=1, keepdims=True)
feats = rng.normal(size=(6, 3))
onehot = np.eye(2)[[0, 0, 0, 1, 1, 1]]
known = np.array([1, 0, 1, 1, 0, 1]).reshape(-1, 1)
theta0 = rng.normal(size=(3, 4))
theta1 = rng.normal(size=(4, 2))


def J(theta0, theta1):
    M0 = A_hat @ feats
    S = M0 @ theta0
    H = np.log1p(np.exp(S))
    M1 = A_hat @ H
    E = np.exp(M1 @ theta1)
    P = E / E.sum(axis=1, keepdims=True)
    return -np.sum(known * onehot * np.log(P)) / known.sum(), (M0, S, H, M1, P)


def nabla_J(theta1, cache):
    M0, S, H, M1, P = cache
    # slip: M0, S, M1, H, P = cache
    dJdO = known * (P - onehot) / known.sum()
    # slip: dJdO = (P - onehot) / known.sum()
    # slip: dJdO = known * (P - onehot) / len(known)
    dJdtheta1 = M1.T @ dJdO
    # slip: dJdtheta1 = H.T @ dJdO
    dJdH = A_hat.T @ dJdO @ theta1.T
    # slip: dJdH = A_hat @ dJdO @ theta1.T
    # slip: dJdH = dJdO @ theta1.T
    dJdS = dJdH / (1 + np.exp(-S))
    # slip: dJdS = dJdH / (1 + np.exp(S))
    dJdtheta0 = M0.T @ dJdS
    return dJdtheta0, dJdtheta1


def check():
    return gv.check(J, theta0, theta1, grad=nabla_J)
