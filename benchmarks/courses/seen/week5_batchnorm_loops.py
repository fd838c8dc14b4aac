"""Week 5 lab: batch normalisation, one feature at a time."""

import numpy as np

import gradviz as gv

EPS = 1e-5


def bn_forward(data, scale, shift):
    means = data.mean(axis=0)
    variances = data.var(axis=0)
    normed = (data - means) / np.sqrt(variances + EPS)
    return scale * normed + shift, (data, normed, means, variances, scale)


def bn_backward(upstream, cache):
    data, normed, means, variances, scale = cache
    rows, cols = data.shape
    d_data = np.zeros((rows, cols))
    d_scale = np.zeros(cols)
    d_shift = np.zeros(cols)
    for j in range(cols):
        std = np.sqrt(variances[j] + EPS)
        d_var = 0
        d_mean = 0
        for i in range(rows):
            d_shift[j] += upstream[i, j]
            d_scale[j] += upstream[i, j] * normed[i, j]
            # slip: d_scale[j] += upstream[i, j] * data[i, j]
            d_normed = upstream[i, j] * scale[j]
            d_var += d_normed * (data[i, j] - means[j]) * -0.5 / std**3
            # slip: d_var += d_normed * (data[i, j] - means[j]) * -0.5 / std**1.5
            d_mean += -d_normed / std
            # slip: d_mean += d_normed / std
        for i in range(rows):
            direct = upstream[i, j] * scale[j] / std
            # slip: direct = d_normed / std
            via_var = d_var * 2 * (data[i, j] - means[j]) / rows
            via_mean = d_mean / rows
            # slip: via_mean = d_mean / cols
            d_data[i, j] = direct + via_var + via_mean
    return d_data, d_scale, d_shift


def check():
    np.random.seed(4)
    data = 2 * np.random.randn(5, 3) + 1
    return gv.check_layer(bn_forward, bn_backward, data, np.random.randn(3), np.random.randn(3))
