"""Two-layer ReLU classifier with softmax and L2, examples in rows."""

import numpy as np

import gradviz as gv


def loss_and_grads(W1, b1, W2, b2, X, labels, lam):
    n = X.shape[0]
    pre = X @ W1 + b1
    hid = np.maximum(pre, 0)
    logits = hid @ W2 + b2
    e = np.exp(logits - logits.max(axis=1, keepdims=True))
    P = e / e.sum(axis=1, keepdims=True)
    loss = -np.log(P[np.arange(n), labels]).mean()
    loss += lam * (np.sum(W1**2) + np.sum(W2**2))

    G = P.copy()
    G[np.arange(n), labels] -= 1
    # slip: G[:, labels] -= 1
    G /= n
    # slip: G /= X.shape[1]
    gW2 = hid.T @ G + 2 * lam * W2
    # slip: gW2 = pre.T @ G + 2 * lam * W2
    gb2 = G.sum(axis=0)
    ghid = G @ W2.T
    ghid[pre <= 0] = 0
    # slip: ghid[hid < 0] = 0
    gW1 = X.T @ ghid + 2 * lam * W1
    # slip: gW1 = X.T @ ghid + lam * W1
    gb1 = ghid.sum(axis=0)
    return loss, (gW1, gb1, gW2, gb2)


def check():
    rng = np.random.default_rng(1)
    X, labels = rng.normal(size=(8, 5)), rng.integers(0, 3, 8)
    W1, b1 = rng.normal(size=(5, 6)) * 0.5, rng.normal(size=6) * 0.1
    W2, b2 = rng.normal(size=(6, 3)) * 0.5, np.zeros(3)
    return gv.check(
        lambda W1, b1, W2, b2: loss_and_grads(W1, b1, W2, b2, X, labels, 0.05),
        W1,
        b1,
        W2,
        b2,
        grad=True,
    )
