"""Embeddings pooled by additive attention, after Jurafsky and Martin."""

import numpy as np

import gradviz as gv


def encode(table, proj, query, tokens):
    words = table[tokens]
    keys = np.tanh(words @ proj)
    weights = np.exp(keys @ query)
    alpha = weights / weights.sum()
    return alpha @ words, (table, proj, query, tokens, words, keys, alpha)


def encode_backward(d_doc, cache):
    table, proj, query, tokens, words, keys, alpha = cache
    d_alpha = words @ d_doc
    jacobian = np.diag(alpha) - np.outer(alpha, alpha)
    # slip: jacobian = np.diag(alpha) - alpha @ alpha.T
    d_energy = jacobian @ d_alpha
    d_query = keys.T @ d_energy
    # slip: d_query = keys.T @ d_alpha
    d_pre = np.outer(d_energy, query) * (1 - keys**2)
    # slip: d_pre = np.outer(d_energy, query)
    d_proj = words.T @ d_pre
    d_words = np.outer(alpha, d_doc)
    d_words += d_pre @ proj.T
    # slip: d_words = d_pre @ proj.T
    d_table = np.zeros_like(table)
    np.add.at(d_table, tokens, d_words)
    # slip: d_table[tokens] = d_words
    return d_table, d_proj, d_query


def check():
    rng = np.random.default_rng(24)

    def draw(*shape):
        return 0.7 * rng.standard_normal(shape)

    tokens = np.array([4, 1, 0, 1, 3])
    return gv.check_layer(encode, encode_backward, draw(5, 4), draw(4, 3), draw(3), tokens)
