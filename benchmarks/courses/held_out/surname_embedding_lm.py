"""A fixed-window language model with an embedding table, differentiated by hand."""

import numpy as np

import gradviz as gv

Xb = np.array([[0, 0, 1], [0, 1, 3], [1, 3, 3], [3, 3, 2], [3, 2, 4]])
Yb = np.array([3, 3, 2, 4, 0])
n = len(Yb)


def step(C, W1, W2):
    emb = C[Xb]
    embcat = emb.reshape(n, -1)
    h = np.tanh(embcat @ W1)
    logits = h @ W2
    counts = np.exp(logits)
    counts_sum = counts.sum(1, keepdims=True)
    probs = counts / counts_sum
    logprobs = np.log(probs)
    loss = -logprobs[np.arange(n), Yb].mean()

    dlogprobs = np.zeros_like(logprobs)
    dlogprobs[np.arange(n), Yb] = -1.0 / n
    # slip: dlogprobs[np.arange(n), Yb] = -1.0
    dprobs = dlogprobs / probs
    # slip: dprobs = dlogprobs / logprobs
    dcounts = dprobs / counts_sum
    dcounts_sum = (-dprobs * counts / counts_sum**2).sum(1, keepdims=True)
    # slip: dcounts_sum = (-dprobs * counts / counts_sum**2).sum(1)
    dcounts += dcounts_sum
    dlogits = dcounts * counts
    # slip: dlogits = dcounts * np.exp(counts)
    dW2 = h.T @ dlogits
    dhpre = (dlogits @ W2.T) * (1.0 - h**2)
    dW1 = embcat.T @ dhpre
    demb = (dhpre @ W1.T).reshape(emb.shape)
    dC = np.zeros_like(C)
    np.add.at(dC, Xb, demb)
    # slip: dC[Xb] += demb
    return loss, {"C": dC, "W1": dW1, "W2": dW2}


def check():
    g = np.random.default_rng(21)
    C, W1, W2 = g.normal(size=(5, 2)), g.normal(size=(6, 4)) / 2, g.normal(size=(4, 5)) / 3
    return gv.check(step, C, W1, W2, grad=True)
