"""Continuous bag of words with a full softmax, one training pair at a time."""

import numpy as np

import gradviz as gv


def softmax(u):
    e = np.exp(u - np.max(u))
    return e / np.sum(e)


def cbow(in_vecs, out_vecs, sentence):
    loss = 0
    grad_in = np.zeros(in_vecs.shape)
    grad_out = np.zeros(out_vecs.shape)
    for pos in range(2, len(sentence) - 2):
        target = sentence[pos]
        context = [sentence[pos + k] for k in (-2, -1, 1, 2)]
        avg = np.mean(in_vecs[context], axis=0)
        y_hat = softmax(out_vecs.dot(avg))
        loss -= np.log(y_hat[target])

        error = y_hat.copy()
        error[target] -= 1
        # slip: error[pos] -= 1
        grad_out += np.outer(error, avg)
        # slip: grad_out[target] += error[target] * avg
        grad_avg = out_vecs.T.dot(error)
        # slip: grad_avg = in_vecs.T.dot(error)
        for word in context:
            # slip: for word in set(context):
            grad_in[word] += grad_avg / len(context)
            # slip: grad_in[word] += grad_avg
    return loss, (grad_in, grad_out, None)


def check():
    rng = np.random.default_rng(13)
    sentence = np.array([0, 3, 1, 0, 5, 2, 0, 4])
    return gv.check(cbow, rng.normal(size=(6, 3)), rng.normal(size=(6, 3)), sentence, grad=True)
