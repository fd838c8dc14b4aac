"""One step of additive attention for translating dates."""

import numpy as np

import gradviz as gv


def one_step_attention(a, s_prev, W1, b1, v):
    Tx = a.shape[0]
    concat = np.concatenate([a, np.tile(s_prev, (Tx, 1))], axis=1)
    e = np.tanh(concat @ W1 + b1)
    energies = e @ v
    alphas = np.exp(energies) / np.sum(np.exp(energies))
    context = alphas @ a
    return context, (a, concat, e, alphas, W1, v)


def one_step_attention_backward(dcontext, cache):
    a, concat, e, alphas, W1, v = cache
    n_a = a.shape[1]
    dalphas = a @ dcontext
    denergies = alphas * (dalphas - np.dot(alphas, dalphas))
    # slip: denergies = alphas * (dalphas - np.sum(dalphas))
    dv = e.T @ denergies
    # slip: dv = e.T @ dalphas
    dz = np.outer(denergies, v) * (1 - e**2)
    # slip: dz = np.outer(denergies, v) * (1 - np.tanh(e) ** 2)
    dW1 = concat.T @ dz
    db1 = dz.sum(axis=0)
    dconcat = dz @ W1.T
    da = np.outer(alphas, dcontext) + dconcat[:, :n_a]
    # slip: da = np.outer(alphas, dcontext)
    ds_prev = dconcat[:, n_a:].sum(axis=0)
    # slip: ds_prev = dconcat[-1, n_a:]
    return da, ds_prev, dW1, db1, dv


def check():
    np.random.seed(26)
    return gv.check_layer(
        one_step_attention,
        one_step_attention_backward,
        np.random.randn(5, 4),
        np.random.randn(3),
        np.random.randn(7, 4) * 0.5,
        np.random.randn(4),
        np.random.randn(4),
    )
