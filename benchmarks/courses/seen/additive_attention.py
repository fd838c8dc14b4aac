"""Additive attention over an encoder's states, written with einsum."""

import numpy as np

import gradviz as gv


def attend(query, keys, Wq, Wk, v):
    u = np.tanh((query @ Wq)[:, None, :] + keys @ Wk)
    e = np.exp(u @ v)
    alpha = e / e.sum(axis=1, keepdims=True)
    return np.einsum("bt,btd->bd", alpha, keys), dict(q=query, k=keys, u=u, a=alpha, w=(Wq, Wk, v))


def attend_back(g, cache):
    Wq, Wk, v = cache["w"]
    # slip: Wk, Wq, v = cache['w']
    alpha, keys = cache["a"], cache["k"]
    g_alpha = np.einsum("bd,btd->bt", g, keys)
    # slip: g_alpha = np.einsum("bd,btd->bt", g, keys) * alpha
    g_keys = alpha[:, :, None] * g[:, None, :]
    # slip: g_keys = np.zeros_like(keys)
    inner = (g_alpha * alpha).sum(axis=1, keepdims=True)
    # slip: inner = g_alpha.sum(axis=1, keepdims=True)
    # slip: inner = (g_alpha * alpha).sum(axis=0, keepdims=True)
    g_e = alpha * (g_alpha - inner)
    # slip: g_e = alpha * g_alpha - inner
    # slip: g_e = alpha * (1 - alpha) * g_alpha
    g_v = np.einsum("bt,bth->h", g_e, cache["u"])
    # slip: g_v = np.einsum("bt,bth->h", g_alpha, cache["u"])
    g_pre = g_e[..., None] * v * (1 - cache["u"] ** 2)
    # slip: g_pre = g_e[..., None] * (1 - cache["u"] ** 2)
    g_keys += g_pre @ Wk.T
    # slip: g_keys = g_pre @ Wk.T
    g_Wk = np.einsum("btd,bth->dh", keys, g_pre)
    # slip: g_Wk = np.einsum("btd,bth->hd", keys, g_pre)
    summed = g_pre.sum(axis=1)
    # slip: summed = g_pre[:, 0]
    return summed @ Wq.T, g_keys, cache["q"].T @ summed, g_Wk, g_v


def check():
    rng = np.random.default_rng(34)
    shapes = [(3, 4), (3, 5, 4), (4, 4), (4, 4), (4,)]
    return gv.check_layer(attend, attend_back, *(rng.normal(0, 0.7, s) for s in shapes))
