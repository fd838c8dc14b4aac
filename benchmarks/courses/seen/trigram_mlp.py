"""A language model on two embedded words, with the backward pass in a notebook cell."""

import numpy as np

import gradviz as gv

contexts = np.array([[0, 1], [1, 2], [2, 1], [1, 4], [4, 0]])
nexts = np.array([2, 1, 4, 0, 3])


def nll(C, W1, W2):
    emb = C[contexts]
    flat = emb.reshape(len(contexts), -1)
    h = np.tanh(flat @ W1)
    counts = np.exp(h @ W2)
    probs = counts / counts.sum(1, keepdims=True)
    return -np.log(probs[range(len(nexts)), nexts]).mean(), (emb, flat, h, probs)


def manual_grads(C, W1, W2, cache):
    emb, flat, h, probs = cache
    n = len(nexts)
    dlogits = (probs - np.eye(5)[nexts]) / n
    # slip: dlogits = probs - np.eye(5)[nexts] / n
    dW2 = h.T @ dlogits
    dh = dlogits @ W2.T
    dhpre = (1.0 - h**2) * dh
    dW1 = flat.T @ dhpre
    # slip: dW1 = flat.T @ dh
    demb = (dhpre @ W1.T).reshape(emb.shape)
    # slip: demb = (W1 @ dhpre.T).reshape(emb.shape)
    dC = np.zeros_like(C)
    for row in range(n):
        for pos in range(2):
            dC[contexts[row, pos]] += demb[row, pos]
            # slip: dC[contexts[row, pos]] = demb[row, pos]
            # slip: dC[row] += demb[row, pos]
    return {"dC": dC, "dW1": dW1, "dW2": dW2}


def check():
    g = np.random.default_rng(18)
    C, W1, W2 = g.normal(size=(5, 3)), g.normal(size=(6, 4)) * 0.4, g.normal(size=(4, 5)) * 0.5
    return gv.check(nll, C, W1, W2, grad=manual_grads)
