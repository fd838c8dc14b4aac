"""Skip-gram with negative sampling over one window (after Jurafsky and Martin)."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def window_loss(targetVecs, contextVecs, center, outside, noise):
    w = targetVecs[center]
    loss = 0.0
    gradTarget = np.zeros_like(targetVecs)
    gradContext = np.zeros_like(contextVecs)
    for j, pos in enumerate(outside):
        negs = noise[j]
        pPos = sigmoid(contextVecs[pos] @ w)
        pNeg = sigmoid(-contextVecs[negs] @ w)
        loss += -np.log(pPos) - np.sum(np.log(pNeg))

        errPos = pPos - 1
        # slip: errPos = 1 - pPos
        errNeg = 1 - pNeg
        # slip: errNeg = pNeg
        gradW = errPos * contextVecs[pos] + errNeg @ contextVecs[negs]
        # slip: gradW = errPos * contextVecs[pos] - errNeg @ contextVecs[negs]
        gradTarget[center] += gradW
        gradContext[pos] += errPos * w
        # slip: gradContext[pos] += errPos * targetVecs[pos]
        for k, neg in enumerate(negs):
            gradContext[neg] += errNeg[k] * w
            # slip: gradContext[neg] = errNeg[k] * w
    return loss, {"targetVecs": gradTarget, "contextVecs": gradContext}


def check():
    rng = np.random.default_rng(19)
    outside, noise = np.array([1, 3]), np.array([[0, 4, 4], [5, 0, 6]])
    return gv.check(
        window_loss, rng.normal(size=(7, 3)), rng.normal(size=(7, 3)), 2, outside, noise, grad=True
    )
