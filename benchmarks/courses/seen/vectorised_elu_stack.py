"""An ELU network of any depth with softmax loss and weight decay, in as few lines as I could."""

import numpy as np

import gradviz as gv


def run(P, x, y, wd=0.05):
    L, n, a, G = len(P) // 2, len(x), [x], {}
    for k in range(L):
        z = a[-1] @ P[f"W{k}"] + P[f"b{k}"]
        a.append(np.where(z > 0, z, np.exp(z) - 1))
    lp = z - np.log(np.exp(z).sum(1, keepdims=True))
    J = -lp[range(n), y].mean() + wd * sum((P[f"W{k}"] ** 2).sum() for k in range(L))
    d = (np.exp(lp) - np.eye(z.shape[1])[y]) / n
    # slip: d = np.exp(lp) - np.eye(z.shape[1])[y] / n
    for k in range(L)[::-1]:
        G[f"W{k}"] = a[k].T @ d + 2 * wd * P[f"W{k}"]
        # slip: G[f"W{k}"] = a[k].T @ d + wd * P[f"W{k}"]
        G[f"b{k}"] = d.sum(0)
        # slip: G[f"b{k}"] = d.mean(0)
        if k:
            # slip: if k > 1:
            d = d @ P[f"W{k}"].T * np.where(a[k] > 0, 1, a[k] + 1)
            # slip: d = d @ P[f"W{k}"].T * np.where(a[k] > 0, 1, np.exp(a[k]))
    return J, G


def check():
    r, s, P = np.random.default_rng(2), [3, 4, 4, 5, 3], {}
    for k in range(4):
        P[f"W{k}"] = r.normal(0, 0.6, s[k : k + 2])
        P[f"b{k}"] = r.normal(0, 0.2, s[k + 1])
    return gv.check(run, P, r.normal(size=(6, 3)), r.integers(0, 3, 6), grad=True)
