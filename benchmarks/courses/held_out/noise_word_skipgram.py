"""Skip-gram with negative sampling over one window."""

import numpy as np

import gradviz as gv

CENTER = 2
OUTSIDE = [0, 4]
NEGATIVES = [[1, 5, 1], [3, 5, 0]]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def negSamplingLossAndGradient(centerVec, outsideIdx, negIdx, outsideVectors):
    u_o, u_k = outsideVectors[outsideIdx], outsideVectors[negIdx]
    pos, neg = sigmoid(u_o @ centerVec), sigmoid(-u_k @ centerVec)
    loss = -np.log(pos) - np.sum(np.log(neg))
    gradCenter = (pos - 1) * u_o + (1 - neg) @ u_k
    # slip: gradCenter = (pos - 1) * u_o - (1 - neg) @ u_k
    gradOutside = np.zeros_like(outsideVectors)
    gradOutside[outsideIdx] = (pos - 1) * centerVec
    # slip: gradOutside[outsideIdx] = (pos - 1) * u_o
    for k, idx in enumerate(negIdx):
        gradOutside[idx] += (1 - neg[k]) * centerVec
        # slip: gradOutside[idx] = (1 - neg[k]) * centerVec
        # slip: gradOutside[k] += (1 - neg[k]) * centerVec
    return loss, gradCenter, gradOutside


def skipgram(centerVectors, outsideVectors):
    total = 0.0
    gradV, gradU = np.zeros_like(centerVectors), np.zeros_like(outsideVectors)
    for word, negIdx in zip(OUTSIDE, NEGATIVES, strict=True):
        loss, gc, go = negSamplingLossAndGradient(
            centerVectors[CENTER], word, negIdx, outsideVectors
        )
        total += loss
        gradV[CENTER] += gc
        # slip: gradV += gc
        gradU += go
    return total, (gradV, gradU)


def check():
    np.random.seed(22)
    return gv.check(skipgram, np.random.randn(6, 3), np.random.randn(6, 3), grad=True)
