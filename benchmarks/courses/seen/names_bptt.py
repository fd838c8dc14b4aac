"""A character RNN on one name, with column vectors and the letters U, V and W."""

import numpy as np

import gradviz as gv

seq = [0, 3, 1, 3, 2, 4]


def bptt(U, W, V, b):
    T = len(seq) - 1
    s = {-1: np.zeros((W.shape[0], 1))}
    x, p = {}, {}
    L = 0
    for t in range(T):
        x[t] = np.zeros((5, 1))
        x[t][seq[t]] = 1
        s[t] = np.tanh(U @ x[t] + W @ s[t - 1] + b)
        o = V @ s[t]
        p[t] = np.exp(o) / np.sum(np.exp(o))
        L -= np.log(p[t][seq[t + 1], 0])
    dLdU, dLdW, dLdV, dLdb = np.zeros_like(U), np.zeros_like(W), np.zeros_like(V), np.zeros_like(b)
    future = np.zeros_like(b)
    for t in reversed(range(T)):
        # slip: for t in range(T - 1, 0, -1):
        do = p[t].copy()
        do[seq[t + 1]] -= 1
        # slip: do[seq[t]] -= 1
        dLdV += do @ s[t].T
        ds = V.T @ do + future
        # slip: ds = V.T @ do
        da = (1 - s[t] ** 2) * ds
        dLdb += da
        dLdU += da @ x[t].T
        dLdW += da @ s[t - 1].T
        # slip: dLdW += da @ s[t].T
        future = W.T @ da
        # slip: future = W.T @ ds
    return L, (dLdU, dLdW, dLdV, dLdb)


def check():
    rng = np.random.default_rng(11)
    U, W, V, b = (rng.normal(size=shape) * 0.5 for shape in [(4, 5), (4, 4), (5, 4), (4, 1)])
    return gv.check(bptt, U, W, V, b, grad=True)
