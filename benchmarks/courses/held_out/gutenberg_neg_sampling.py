"""The skip-gram loss with negative sampling, for one centre word."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def negSamplingLoss(centerVec, outsideVectors, outsideIdx, negIdx):
    u_o = outsideVectors[outsideIdx]
    U_neg = outsideVectors[negIdx]
    pos = sigmoid(u_o @ centerVec)
    neg = sigmoid(-U_neg @ centerVec)
    loss = -np.log(pos) - np.sum(np.log(neg))

    gradCenter = (pos - 1) * u_o
    # slip: gradCenter = pos * (pos - 1) * u_o
    gradCenter += (1 - neg) @ U_neg
    # slip: gradCenter += neg @ U_neg
    gradOutside = np.zeros_like(outsideVectors)
    gradOutside[outsideIdx] = (pos - 1) * centerVec
    # slip: gradOutside[outsideIdx] = (1 - pos) * centerVec
    for k, idx in enumerate(negIdx):
        gradOutside[idx] += (1 - neg[k]) * centerVec
        # slip: gradOutside[idx] = (1 - neg[k]) * centerVec
        # slip: gradOutside[k] += (1 - neg[k]) * centerVec
    return loss, (gradCenter, gradOutside)


def check():
    np.random.seed(314)
    center, outside = np.random.randn(3), np.random.randn(6, 3)
    negIdx = np.array([4, 0, 4, 5])
    return gv.check(lambda v, U: negSamplingLoss(v, U, 2, negIdx), center, outside, grad=True)
