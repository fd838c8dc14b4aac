"""Pairwise ranking loss over the scores of a small sigmoid network."""

import numpy as np

import gradviz as gv


def logistic(t):
    return 1.0 / (1.0 + np.exp(-t))


def score(docs, V, c, u):
    hidden = logistic(docs @ V + c)
    return hidden @ u, hidden


def rank_loss(V, c, u, docs, pairs, sigma=2.0):
    s, hidden = score(docs, V, c, u)
    total, lambdas = 0.0, np.zeros(len(docs))
    for better, worse in pairs:
        margin = sigma * (s[better] - s[worse])
        total += np.log1p(np.exp(-margin))
        lam = -sigma * logistic(-margin)
        # slip: lam = -logistic(-margin)
        lambdas[better] += lam
        lambdas[worse] -= lam
        # slip: lambdas[worse] = -lam
    lambdas = lambdas / len(pairs)
    # slip: lambdas = lambdas / len(docs)
    grad_u = hidden.T @ lambdas
    grad_pre = np.outer(lambdas, u) * hidden * (1 - hidden)
    # slip: grad_pre = np.outer(lambdas, grad_u) * hidden * (1 - hidden)
    grad_V = docs.T @ grad_pre
    grad_c = grad_pre.sum(axis=0)
    # slip: grad_c = grad_pre.sum(axis=0) / len(pairs)
    return total / len(pairs), {"V": grad_V, "c": grad_c, "u": grad_u}


def check():
    rng = np.random.default_rng(13)
    V, c, u = rng.normal(size=(3, 4)), rng.normal(size=4), rng.normal(size=4)
    docs = rng.normal(size=(5, 3))
    pairs = [(0, 1), (0, 2), (1, 2), (3, 2), (3, 4), (0, 4), (1, 4)]
    return gv.check(lambda V, c, u: rank_loss(V, c, u, docs, pairs), V, c, u, grad=True)
