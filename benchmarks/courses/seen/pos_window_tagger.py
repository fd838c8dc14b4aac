"""A window tagger: concatenated word embeddings, a cube activation and a softmax."""

import numpy as np

import gradviz as gv


def tagger_loss(emb, w_hid, w_out, windows, tags):
    n, width = windows.shape
    x = emb[windows].reshape(n, -1)
    pre = x @ w_hid
    hid = pre**3
    logits = hid @ w_out
    probs = np.exp(logits - logits.max(axis=1, keepdims=True))
    probs /= probs.sum(axis=1, keepdims=True)
    loss = -np.log(probs[np.arange(n), tags]).mean()
    g_logits = probs.copy()
    g_logits[np.arange(n), tags] -= 1
    # slip: g_logits[:, tags] -= 1
    g_logits /= n
    # slip: g_logits /= windows.size
    g_out = hid.T @ g_logits
    g_pre = (g_logits @ w_out.T) * 3 * pre**2
    # slip: g_pre = (g_logits @ w_out.T) * 3 * hid**2
    g_hid = x.T @ g_pre
    g_x = (g_pre @ w_hid.T).reshape(n, width, -1)
    # slip: g_x = (w_hid @ g_pre.T).reshape(n, width, -1)
    g_emb = np.zeros_like(emb)
    for row in range(n):
        for pos in range(width):
            g_emb[windows[row, pos]] += g_x[row, pos]
            # slip: g_emb[windows[row, pos]] = g_x[row, pos]
    return loss, {"emb": g_emb, "w_hid": g_hid, "w_out": g_out}


def check():
    rng = np.random.default_rng(20)
    windows, tags = rng.integers(0, 6, (5, 3)), np.array([0, 2, 1, 1, 0])
    emb, w_hid, w_out = (
        rng.normal(0, 0.5, (6, 2)),
        rng.normal(0, 0.5, (6, 4)),
        rng.normal(0, 0.5, (4, 3)),
    )
    return gv.check(tagger_loss, emb, w_hid, w_out, windows, tags, grad=True)
