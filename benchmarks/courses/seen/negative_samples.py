"""Skip-gram with negative sampling."""

import numpy as np

import gradviz as gv

centerIdx, outsideIdx, negIdxs = 2, 0, [3, 5, 3, 1]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def negSamplingLoss(centerVecs, outsideVecs):
    vc = centerVecs[centerIdx]
    posScore = sigmoid(outsideVecs[outsideIdx].dot(vc))
    loss = -np.log(posScore)
    gradCenter = np.zeros(centerVecs.shape)
    gradOutside = np.zeros(outsideVecs.shape)
    gradVc = (posScore - 1) * outsideVecs[outsideIdx]
    # slip: gradVc = (1 - posScore) * outsideVecs[outsideIdx]
    gradOutside[outsideIdx] = (posScore - 1) * vc
    for k in negIdxs:
        negScore = sigmoid(-outsideVecs[k].dot(vc))
        loss -= np.log(negScore)
        gradVc += (1 - negScore) * outsideVecs[k]
        # slip: gradVc += negScore * outsideVecs[k]
        gradOutside[k] += (1 - negScore) * vc
        # slip: gradOutside[k] = (1 - negScore) * vc
        # slip: gradOutside[k] += (1 - negScore) * outsideVecs[k]
    gradCenter[centerIdx] = gradVc
    # slip: gradCenter[outsideIdx] = gradVc
    return loss, (gradCenter, gradOutside)


def check():
    rng = np.random.default_rng(17)
    return gv.check(negSamplingLoss, rng.normal(size=(6, 3)), rng.normal(size=(6, 3)), grad=True)
