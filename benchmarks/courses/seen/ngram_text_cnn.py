"""A text convolution over word windows with tanh and max-over-time pooling."""

import numpy as np

import gradviz as gv


def encode(words, filters, bias):
    width = filters.shape[1]
    rows = []
    for t in range(len(words) - width + 1):
        rows.append(np.tanh(np.sum(filters * words[t : t + width], axis=(1, 2)) + bias))
    feature_map = np.array(rows)
    return feature_map.max(axis=0), (words, filters, feature_map)


def encode_grad(d_pooled, cache):
    words, filters, feature_map = cache
    n_filters, width, _ = filters.shape
    d_words, d_filters = np.zeros_like(words), np.zeros_like(filters)
    d_bias = np.zeros(n_filters)
    for f in range(n_filters):
        t = np.argmax(feature_map[:, f])
        # slip: t = np.argmax(feature_map[f])
        d_pre = d_pooled[f] * (1 - feature_map[t, f] ** 2)
        # slip: d_pre = d_pooled[f] * (1 - feature_map[t, f]) ** 2
        d_bias[f] = d_pre
        # slip: d_bias[f] = d_pooled[f]
        d_filters[f] = d_pre * words[t : t + width]
        # slip: d_filters[f] = d_pre * words[t]
        d_words[t : t + width] += d_pre * filters[f]
        # slip: d_words[t : t + width] += d_pre * filters[f, ::-1]
    return d_words, d_filters, d_bias


def check():
    rng = np.random.default_rng(10)
    words, filters = rng.normal(0, 0.5, (7, 3)), rng.normal(0, 0.5, (4, 2, 3))
    return gv.check_layer(encode, encode_grad, words, filters, rng.normal(0, 0.5, 4))
