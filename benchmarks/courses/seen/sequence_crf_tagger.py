"""Linear-chain CRF over word embeddings, with forward-backward marginals."""

import numpy as np

import gradviz as gv


def logsumexp(a, axis):
    top = a.max()
    return top + np.log(np.exp(a - top).sum(axis=axis))


def alphas(emit, trans):
    rows = [emit[0]]
    for t in range(1, len(emit)):
        rows.append(emit[t] + logsumexp(rows[-1][:, None] + trans, 0))
    return np.array(rows)


def betas(emit, trans):
    beta = np.zeros_like(emit)
    for t in range(len(emit) - 2, -1, -1):
        beta[t] = logsumexp(trans + emit[t + 1] + beta[t + 1], 1)
        # slip: beta[t] = logsumexp(trans + emit[t] + beta[t + 1], 1)
    return beta


def crf_loss(E, W, trans, words, tags):
    emit = E[words] @ W
    gold = emit[np.arange(len(tags)), tags].sum() + trans[tags[:-1], tags[1:]].sum()
    return logsumexp(alphas(emit, trans)[-1], 0) - gold


def crf_grad(E, W, trans, words, tags):
    emit = E[words] @ W
    alpha, beta = alphas(emit, trans), betas(emit, trans)
    log_z = logsumexp(alpha[-1], 0)
    d_emit = np.exp(alpha + beta - log_z)
    # slip: d_emit = np.exp(alpha + beta + emit - log_z)
    d_emit[np.arange(len(tags)), tags] -= 1
    d_trans = np.zeros_like(trans)
    for t in range(1, len(tags)):
        d_trans += np.exp(alpha[t - 1][:, None] + trans + emit[t] + beta[t] - log_z)
        # slip: d_trans += np.exp(alpha[t - 1] + trans + emit[t] + beta[t] - log_z)
        d_trans[tags[t - 1], tags[t]] -= 1
        # slip: d_trans[tags[t], tags[t - 1]] -= 1
    d_E = np.zeros_like(E)
    np.add.at(d_E, words, d_emit @ W.T)
    # slip: d_E[words] = d_emit @ W.T
    return {"E": d_E, "W": E[words].T @ d_emit, "trans": d_trans}


def check():
    rng = np.random.default_rng(20)
    E, W, trans = (0.6 * rng.normal(size=s) for s in [(4, 2), (2, 3), (3, 3)])
    words, tags = np.array([0, 2, 1, 2, 3]), np.array([0, 1, 2, 1, 1])
    return gv.check(crf_loss, E, W, trans, words, tags, grad=crf_grad)
