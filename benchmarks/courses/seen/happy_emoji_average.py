"""Choose an emoji for a sentence from the average of its word vectors."""

import numpy as np

import gradviz as gv


def softmax(x):
    e_x = np.exp(x - np.max(x))
    return e_x / e_x.sum()


def propagate(E, W, b, sentences, Y):
    m = len(sentences)
    cost = 0
    dE, dW, db = np.zeros_like(E), np.zeros_like(W), np.zeros_like(b)
    for i in range(m):
        words = sentences[i]
        avg = np.mean(E[words], axis=0)
        a = softmax(np.dot(W, avg) + b)
        Y_oh = np.eye(len(b))[Y[i]]
        cost += -np.dot(Y_oh, np.log(a)) / m

        dz = (a - Y_oh) / m
        # slip: dz = (a - Y[i]) / m
        dW += np.outer(dz, avg)
        # slip: dW += dz * avg
        db += dz
        davg = np.dot(W.T, dz)
        dword = davg / len(words)
        # slip: dword = davg / len(sentences)
        # slip: dword = davg
        np.add.at(dE, words, dword)
        # slip: dE[words] += dword
    return cost, {"dE": dE, "dW": dW, "db": db}


def check():
    np.random.seed(25)
    sentences = [[0, 1, 2], [3, 3, 4, 1], [5, 0]]
    return gv.check(
        propagate,
        np.random.randn(6, 4),
        np.random.randn(4, 4),
        np.random.randn(4),
        sentences,
        [2, 0, 3],
        grad=True,
    )
