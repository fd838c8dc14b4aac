"""Skip-gram with the naive softmax loss, summed over a window of outside words."""

import numpy as np

import gradviz as gv


def softmax(x):
    e = np.exp(x - np.max(x))
    return e / np.sum(e)


def naive_softmax_loss_and_gradient(centerWordVec, outsideWordIdx, outsideVectors):
    y_hat = softmax(outsideVectors.dot(centerWordVec))
    loss = -np.log(y_hat[outsideWordIdx])
    y = np.zeros(len(outsideVectors))
    y[outsideWordIdx] = 1
    delta = y_hat - y
    # slip: delta = y - y_hat
    gradCenterVec = outsideVectors.T.dot(delta)
    # slip: gradCenterVec = outsideVectors[outsideWordIdx] * delta[outsideWordIdx]
    gradOutsideVecs = np.outer(delta, centerWordVec)
    # slip: gradOutsideVecs = np.outer(y_hat, centerWordVec) - centerWordVec
    return loss, gradCenterVec, gradOutsideVecs


def skipgram(centerWordVectors, outsideVectors, centerWord, outsideWords, word2Ind):
    loss = 0.0
    gradCenterVecs = np.zeros(centerWordVectors.shape)
    gradOutsideVectors = np.zeros(outsideVectors.shape)
    c = word2Ind[centerWord]
    for word in outsideWords:
        o = word2Ind[word]
        cost, gradC, gradO = naive_softmax_loss_and_gradient(
            centerWordVectors[c], o, outsideVectors
        )
        loss += cost
        gradCenterVecs[c] += gradC
        # slip: gradCenterVecs += gradC
        gradOutsideVectors += gradO
        # slip: gradOutsideVectors[o] += gradO[o]
    return loss, (gradCenterVecs, gradOutsideVectors)


def check():
    rng = np.random.default_rng(13)
    V, U = rng.normal(size=(2, 5, 3))
    word2Ind = {"a": 0, "b": 1, "c": 2, "d": 3, "e": 4}

    def f(V, U):
        return skipgram(V, U, "c", ["a", "b", "e", "b"], word2Ind)

    return gv.check(f, V, U, grad=True)
