"""Predict the next word of a lyric from the embeddings of the two before it."""

import numpy as np

import gradviz as gv

Xb = np.array([[0, 1], [1, 2], [2, 1], [1, 4], [4, 0]])
Yb = np.array([2, 1, 4, 0, 3])


def step(C, W1, W2):
    n = len(Xb)
    emb = C[Xb]
    embcat = emb.reshape(n, -1)
    h = np.tanh(embcat @ W1)
    counts = np.exp(h @ W2)
    counts_sum = counts.sum(1, keepdims=True)
    probs = counts / counts_sum
    loss = -np.log(probs[range(n), Yb]).mean()

    dprobs = np.zeros_like(probs)
    dprobs[range(n), Yb] = -1.0 / (n * probs[range(n), Yb])
    # slip: dprobs[range(n), Yb] = -1.0 / n
    dcounts_sum = (-dprobs * counts / counts_sum**2).sum(1, keepdims=True)
    # slip: dcounts_sum = -dprobs * counts / counts_sum**2
    dcounts = dprobs / counts_sum + dcounts_sum
    dlogits = counts * dcounts
    # slip: dlogits = probs * dcounts
    dW2 = h.T @ dlogits
    dhpre = (1.0 - h**2) * (dlogits @ W2.T)
    dW1 = embcat.T @ dhpre
    demb = (dhpre @ W1.T).reshape(emb.shape)
    # slip: demb = (W1 @ dhpre.T).reshape(emb.shape)
    dC = np.zeros_like(C)
    np.add.at(dC, Xb, demb)
    # slip: dC[Xb] += demb
    return loss, [dC, dW1, dW2]


def check():
    g = np.random.default_rng(2147)
    C, W1, W2 = g.normal(size=(5, 3)), g.normal(size=(6, 4)) / 2, g.normal(size=(4, 5))
    return gv.check(step, C, W1, W2, grad=True)
