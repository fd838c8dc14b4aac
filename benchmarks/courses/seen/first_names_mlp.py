"""Predict the next character of a name from the embeddings of the last three."""

import numpy as np

import gradviz as gv

block_size, n_embd, vocab_size = 3, 2, 6


def forward(C, W1, b1, W2, Xb, Yb):
    emb = C[Xb]
    embcat = emb.reshape(emb.shape[0], -1)
    h = np.tanh(embcat @ W1 + b1)
    counts = np.exp(h @ W2)
    probs = counts / counts.sum(1, keepdims=True)
    return -np.log(probs[np.arange(len(Yb)), Yb]).mean(), (emb, embcat, h, probs)


def backward(C, W1, W2, Xb, Yb, cache):
    emb, embcat, h, probs = cache
    # slip: embcat, emb, h, probs = cache
    n = len(Yb)
    dlogits = probs.copy()
    dlogits[range(n), Yb] -= 1
    # slip: dlogits[range(n), Yb] = -1
    dlogits /= n
    # slip: dlogits /= vocab_size
    dW2 = h.T @ dlogits
    dhpre = (1 - h**2) * (dlogits @ W2.T)
    dW1 = embcat.T @ dhpre
    db1 = dhpre.sum(0)
    demb = (dhpre @ W1.T).reshape(emb.shape)
    # slip: demb = (W1 @ dhpre.T).reshape(emb.shape)
    dC = np.zeros_like(C)
    for k in range(Xb.shape[0]):
        for j in range(block_size):
            # slip: for j in range(n_embd):
            ix = Xb[k, j]
            dC[ix] += demb[k, j]
            # slip: dC[ix] = demb[k, j]
    return dC, dW1, db1, dW2, None, None


def check():
    g = np.random.default_rng(10)
    Xb = np.array([[0, 0, 0], [0, 0, 2], [0, 2, 5], [2, 5, 5], [5, 5, 1]])
    Yb = np.array([2, 5, 5, 1, 0])
    C, W1 = g.normal(size=(vocab_size, n_embd)), g.normal(size=(block_size * n_embd, 4)) * 0.4
    return gv.check(
        forward,
        C,
        W1,
        g.normal(size=4) * 0.1,
        g.normal(size=(4, vocab_size)),
        Xb,
        Yb,
        grad=backward,
    )
