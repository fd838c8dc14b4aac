"""Skip-gram with negative sampling, in the manner of Stanford CS224n."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def negSamplingLoss(centerVec, outsideVectors, outsideIdx, negIdx):
    u_o = outsideVectors[outsideIdx]
    u_k = outsideVectors[negIdx]
    pos = sigmoid(u_o @ centerVec)
    neg = sigmoid(-u_k @ centerVec)
    loss = -np.log(pos) - np.sum(np.log(neg))

    gradCenter = (pos - 1) * u_o
    # slip: gradCenter = (1 - pos) * u_o
    gradCenter += (1 - neg) @ u_k
    # slip: gradCenter += neg @ u_k
    gradOutside = np.zeros_like(outsideVectors)
    gradOutside[outsideIdx] = (pos - 1) * centerVec
    # slip: gradOutside[outsideIdx] = (pos - 1) * u_o
    np.add.at(gradOutside, negIdx, np.outer(1 - neg, centerVec))
    # slip: gradOutside[negIdx] += np.outer(1 - neg, centerVec)
    return loss, gradCenter, gradOutside


def skipgram(V, U, center, window, negatives):
    total, gradV, gradU = 0.0, np.zeros_like(V), np.zeros_like(U)
    for word, negIdx in zip(window, negatives, strict=True):
        loss, gradCenter, gradOutside = negSamplingLoss(V[center], U, word, negIdx)
        total = total + loss
        gradV[center] += gradCenter
        # slip: gradV[word] += gradCenter
        gradU += gradOutside
    return total, {"V": gradV, "U": gradU}


def check():
    rng = np.random.default_rng(20)

    def draw(*shape):
        return 0.7 * rng.standard_normal(shape)

    negatives = np.array([[0, 4, 4], [5, 0, 1]])
    return gv.check(skipgram, draw(6, 3), draw(6, 3), 2, [1, 3], negatives, grad=True)
