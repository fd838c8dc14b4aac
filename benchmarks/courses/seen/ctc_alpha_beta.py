"""The CTC loss of one utterance, with its gradient from the forward-backward tables."""

import numpy as np

import gradviz as gv


def ctc_loss(probs, target):
    ext = [0]
    for symbol in target:
        ext += [symbol, 0]
    T, S = probs.shape[0], len(ext)
    skip = [s >= 2 and ext[s] != ext[s - 2] for s in range(S)]
    alpha = np.zeros((T, S))
    alpha[0, 0], alpha[0, 1] = probs[0, ext[0]], probs[0, ext[1]]
    for t in range(1, T):
        for s in range(S):
            total = alpha[t - 1, s]
            if s >= 1:
                total = total + alpha[t - 1, s - 1]
            if skip[s]:
                total = total + alpha[t - 1, s - 2]
            alpha[t, s] = total * probs[t, ext[s]]
    return -np.log(alpha[-1, -1] + alpha[-1, -2]), (alpha, ext, skip)


def ctc_backward(probs, cache):
    alpha, ext, skip = cache
    T, S = alpha.shape
    beta = np.zeros((T, S))
    beta[-1, -2:] = 1
    # slip: beta[-1, -1] = 1
    for t in reversed(range(T - 1)):
        for s in range(S):
            beta[t, s] = beta[t + 1, s] * probs[t + 1, ext[s]]
            # slip: beta[t, s] = beta[t + 1, s] * probs[t, ext[s]]
            if s + 1 < S:
                beta[t, s] += beta[t + 1, s + 1] * probs[t + 1, ext[s + 1]]
            if s + 2 < S and skip[s + 2]:
                # slip: if s + 2 < S and skip[s]:
                beta[t, s] += beta[t + 1, s + 2] * probs[t + 1, ext[s + 2]]
    gamma = alpha * beta
    gamma = gamma / gamma.sum(axis=1, keepdims=True)
    # slip: gamma = gamma / gamma.sum()
    dY = np.zeros_like(probs)
    for s in range(S):
        dY[:, ext[s]] -= gamma[:, s] / probs[:, ext[s]]
        # slip: dY[:, ext[s]] = -gamma[:, s] / probs[:, ext[s]]
    return dY


def check():
    probs = np.random.default_rng(23).dirichlet(4 * np.ones(4), size=6)
    return gv.check(ctc_loss, probs, np.array([1, 3, 3]), grad=ctc_backward)
