"""A character MLP with an embedding table, in the manner of Karpathy's lectures."""

import numpy as np

import gradviz as gv


def step(C, W1, b1, W2, Xb, Yb):
    n = len(Xb)
    emb = C[Xb]
    embcat = emb.reshape(n, -1)
    h = np.tanh(embcat @ W1 + b1)
    counts = np.exp(h @ W2)
    counts_sum = counts.sum(1, keepdims=True)
    probs = counts / counts_sum
    loss = -np.log(probs[np.arange(n), Yb]).mean()

    dlogprobs = np.zeros_like(probs)
    dlogprobs[np.arange(n), Yb] = -1.0 / n
    # slip: dlogprobs[np.arange(n), Yb] = -1.0
    dprobs = dlogprobs / probs
    dcounts = dprobs / counts_sum
    dcounts_sum = (-dprobs * counts / counts_sum**2).sum(1, keepdims=True)
    # slip: dcounts_sum = -dprobs * counts / counts_sum**2
    dcounts += dcounts_sum
    dlogits = counts * dcounts
    # slip: dlogits = probs * dcounts
    dW2 = h.T @ dlogits
    dhpreact = (1.0 - h**2) * (dlogits @ W2.T)
    dW1 = embcat.T @ dhpreact
    db1 = dhpreact.sum(0)
    demb = (dhpreact @ W1.T).reshape(emb.shape)
    # slip: demb = (W1 @ dhpreact.T).reshape(emb.shape)
    dC = np.zeros_like(C)
    for k in range(n):
        for j in range(Xb.shape[1]):
            dC[Xb[k, j]] += demb[k, j]
            # slip: dC[Xb[k, j]] = demb[k, j]
    return loss, {"dC": dC, "dW1": dW1, "db1": db1, "dW2": dW2}


def check():
    rng = np.random.default_rng(21)

    def randn(*shape):
        return 0.7 * rng.standard_normal(shape)

    Xb, Yb = np.array([[0, 0, 1], [0, 1, 3], [1, 3, 2], [3, 2, 4]]), np.array([3, 2, 4, 0])
    return gv.check(step, randn(5, 2), randn(6, 4), randn(4), randn(4, 5), Xb, Yb, grad=True)
