"""A neural language model with an embedding table and a direct path (after Bengio)."""

import numpy as np

import gradviz as gv


def nll(C, H, d, U, W, context, target):
    n = len(target)
    emb = C[context]
    flat = emb.reshape(n, -1)
    h = np.tanh(flat @ H + d)
    logits = h @ U + flat @ W
    counts = np.exp(logits - logits.max(1, keepdims=True))
    probs = counts / counts.sum(1, keepdims=True)
    loss = -np.log(probs[np.arange(n), target]).mean()

    dlogits = probs.copy()
    dlogits[np.arange(n), target] -= 1
    # slip: dlogits[:, target] -= 1
    dlogits /= n
    # slip: dlogits /= context.size
    dU = h.T @ dlogits
    dW = flat.T @ dlogits
    dpre = (dlogits @ U.T) * (1 - h**2)
    dH = flat.T @ dpre
    dd = dpre.sum(0)
    dflat = dpre @ H.T + dlogits @ W.T
    # slip: dflat = dpre @ H.T
    demb = dflat.reshape(emb.shape)
    # slip: demb = dflat.T.reshape(emb.shape)
    dC = np.zeros_like(C)
    np.add.at(dC, context, demb)
    # slip: dC[context] += demb
    return loss, {"C": dC, "H": dH, "d": dd, "U": dU, "W": dW}


def check():
    rng = np.random.default_rng(18)
    context, target = rng.integers(0, 6, size=(5, 3)), np.array([1, 4, 0, 4, 2])
    C, H, d = rng.normal(size=(6, 2)), 0.5 * rng.normal(size=(6, 4)), 0.1 * rng.normal(size=4)
    return gv.check(
        nll,
        C,
        H,
        d,
        rng.normal(size=(4, 6)),
        0.3 * rng.normal(size=(6, 6)),
        context,
        target,
        grad=True,
    )
