"""Cross-entropy broken into atomic steps, and backpropagated through each."""

import numpy as np

import gradviz as gv


def run(h, W2, b2, Yb):
    n = h.shape[0]
    logits = h @ W2 + b2
    logit_maxes = logits.max(1, keepdims=True)
    norm_logits = logits - logit_maxes
    counts = np.exp(norm_logits)
    counts_sum = counts.sum(1, keepdims=True)
    counts_sum_inv = counts_sum**-1
    probs = counts * counts_sum_inv
    logprobs = np.log(probs)
    loss = -logprobs[range(n), Yb].mean()

    dlogprobs = np.zeros_like(logprobs)
    dlogprobs[range(n), Yb] = -1.0 / n
    # slip: dlogprobs[:, Yb] = -1.0 / n
    dprobs = (1.0 / probs) * dlogprobs
    # slip: dprobs = (1.0 / logprobs) * dlogprobs
    dcounts_sum_inv = (counts * dprobs).sum(1, keepdims=True)
    # slip: dcounts_sum_inv = counts * dprobs
    dcounts = counts_sum_inv * dprobs
    dcounts_sum = -(counts_sum**-2) * dcounts_sum_inv
    # slip: dcounts_sum = -(counts_sum_inv**-2) * dcounts_sum_inv
    dcounts += np.ones_like(counts) * dcounts_sum
    # slip: dcounts = np.ones_like(counts) * dcounts_sum
    dnorm_logits = counts * dcounts
    dlogits = dnorm_logits.copy()
    dlogit_maxes = (-dnorm_logits).sum(1, keepdims=True)
    dlogits += (logits == logit_maxes) * dlogit_maxes
    dh = dlogits @ W2.T
    dW2 = h.T @ dlogits
    db2 = dlogits.sum(0)
    return loss, {"h": dh, "W2": dW2, "b2": db2}


def check():
    g = np.random.default_rng(2147483647)
    return gv.check(
        run,
        g.normal(size=(6, 4)),
        g.normal(size=(4, 5)),
        g.normal(size=5),
        np.array([0, 3, 1, 4, 3, 2]),
        grad=True,
    )
