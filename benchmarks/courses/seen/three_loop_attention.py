"""Scaled dot-product attention, query by query, with the whole softmax Jacobian."""

import numpy as np

import gradviz as gv


def attention_forward(queries, keys, values):
    scores = np.dot(queries, keys.T) / np.sqrt(keys.shape[1])
    exps = np.exp(scores)
    alphas = exps / np.sum(exps, axis=1, keepdims=True)
    return np.dot(alphas, values), (queries, keys, values, alphas)


def softmax_jacobian(p):
    jac = np.zeros((len(p), len(p)))
    for a in range(len(p)):
        for b in range(len(p)):
            if a == b:
                jac[a, b] = p[a] * (1 - p[a])
            else:
                jac[a, b] = -p[a] * p[b]
                # slip: jac[a, b] = p[a] * p[b]
    return jac


def attention_backward(dcontext, cache):
    queries, keys, values, alphas = cache
    dqueries = np.zeros_like(queries)
    dkeys = np.zeros_like(keys)
    dvalues = np.zeros_like(values)
    for i in range(len(queries)):
        dalpha = np.zeros(len(keys))
        for j in range(len(keys)):
            dalpha[j] = np.dot(dcontext[i], values[j])
            dvalues[j] += alphas[i, j] * dcontext[i]
            # slip: dvalues[j] += alphas[j, i] * dcontext[i]
        dscore = np.dot(softmax_jacobian(alphas[i]), dalpha)
        # slip: dscore = alphas[i] * (1 - alphas[i]) * dalpha
        dscore = dscore / np.sqrt(keys.shape[1])
        # slip: dscore = dscore / np.sqrt(len(keys))
        for j in range(len(keys)):
            dqueries[i] += dscore[j] * keys[j]
            dkeys[j] += dscore[j] * queries[i]
            # slip: dkeys[j] += dscore[j] * queries[j]
    return dqueries, dkeys, dvalues


def check():
    np.random.seed(15)
    queries = np.random.randn(4, 3)
    keys = np.random.randn(4, 3)
    values = np.random.randn(4, 2)
    return gv.check_layer(attention_forward, attention_backward, queries, keys, values)
