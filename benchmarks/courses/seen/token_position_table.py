"""Scaled token embeddings plus learned positions."""

import numpy as np

import gradviz as gv


def embed(ids, tok_table, pos_table):
    d_model = tok_table.shape[1]
    out = tok_table[ids] * np.sqrt(d_model) + pos_table[: ids.shape[1]]
    return out, (ids, tok_table, pos_table)


def embed_backward(grad_output, cache):
    ids, tok_table, pos_table = cache
    vocab, d_model = tok_table.shape
    scaled = grad_output * np.sqrt(d_model)
    # slip: scaled = grad_output
    # slip: scaled = grad_output / np.sqrt(d_model)
    grad_tok = np.zeros_like(tok_table)
    # slip: grad_tok = tok_table.copy()
    np.add.at(grad_tok, ids, scaled)
    # slip: grad_tok[ids] += scaled
    grad_pos = np.zeros_like(pos_table)
    grad_pos[: ids.shape[1]] = grad_output.sum(axis=0)
    # slip: grad_pos[: ids.shape[1]] = grad_output.mean(axis=0)
    return grad_tok, grad_pos


def check():
    rng = np.random.default_rng(16)
    ids = np.array([[1, 4, 1, 0], [2, 4, 5, 3]])
    return gv.check_layer(
        embed, embed_backward, ids, rng.normal(size=(7, 3)), rng.normal(size=(6, 3))
    )
