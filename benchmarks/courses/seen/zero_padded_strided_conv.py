"""Convolution of one colour image with stride and zero padding, using loops."""

import numpy as np

import gradviz as gv

STRIDE = 2
PAD = 1


def conv_forward(image, filters, biases):
    padded = np.pad(image, ((0, 0), (PAD, PAD), (PAD, PAD)))
    count, _, size, _ = filters.shape
    out_h = (padded.shape[1] - size) // STRIDE + 1
    out_w = (padded.shape[2] - size) // STRIDE + 1
    result = np.zeros((count, out_h, out_w))
    for f in range(count):
        for row in range(out_h):
            for col in range(out_w):
                top = row * STRIDE
                left = col * STRIDE
                patch = padded[:, top : top + size, left : left + size]
                result[f, row, col] = np.sum(patch * filters[f]) + biases[f]
    return result, (padded, filters)


def conv_backward(d_result, cache):
    padded, filters = cache
    size = filters.shape[2]
    count, out_h, out_w = d_result.shape
    d_padded = np.zeros(padded.shape)
    d_filters = np.zeros(filters.shape)
    d_biases = np.zeros(count)
    for f in range(count):
        for row in range(out_h):
            for col in range(out_w):
                top = row * STRIDE
                left = col * STRIDE
                # slip: left = col
                g = d_result[f, row, col]
                # slip: g = d_result[f, col, row]
                patch = padded[:, top : top + size, left : left + size]
                d_filters[f] += g * patch
                d_padded[:, top : top + size, left : left + size] += g * filters[f]
                # slip: d_padded[:, top : top + size, left : left + size] = g * filters[f]
                d_biases[f] += g
                # slip: d_biases += g
    d_image = d_padded[:, PAD:-PAD, PAD:-PAD]
    # slip: d_image = d_padded[:, : -2 * PAD, : -2 * PAD]
    return d_image, d_filters, d_biases


def check():
    np.random.seed(6)
    image = np.random.randn(2, 5, 5)
    filters = np.random.randn(2, 2, 3, 3)
    return gv.check_layer(conv_forward, conv_backward, image, filters, np.random.randn(2))
