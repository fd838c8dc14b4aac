"""Decoder stage of a U-Net: transposed convolution, skip join and channel mixing."""

import numpy as np

import gradviz as gv


def upconv(small, kernel):
    _, rows, cols = small.shape
    big = np.zeros((kernel.shape[1], 2 * rows + 1, 2 * cols + 1))
    for ch in range(len(small)):
        for r in range(rows):
            for c in range(cols):
                big[:, 2 * r : 2 * r + 3, 2 * c : 2 * c + 3] += small[ch, r, c] * kernel[ch]
    return big


def upconv_backward(d_big, small, kernel):
    d_small, d_kernel = np.zeros_like(small), np.zeros_like(kernel)
    for ch in range(len(small)):
        for r in range(small.shape[1]):
            for c in range(small.shape[2]):
                # slip: for c in range(small.shape[1]):
                region = d_big[:, 2 * r : 2 * r + 3, 2 * c : 2 * c + 3]
                d_small[ch, r, c] = np.sum(region * kernel[ch])
                # slip: d_small[ch, r, c] = np.sum(region * kernel[:, ch])
                d_kernel[ch] += region * small[ch, r, c]
                # slip: d_kernel += region * small[ch, r, c]
    return d_small, d_kernel


def decode(small, skip, kernel, mix):
    joined = np.concatenate([upconv(small, kernel), skip])
    out = np.tanh(np.einsum("oc,chw->ohw", mix, joined))
    return out, (small, kernel, mix, joined, out)


def decode_backward(d_out, cache):
    small, kernel, mix, joined, out = cache
    d_pre = d_out * (1 - out**2)
    d_mix = np.einsum("ohw,chw->oc", d_pre, joined)
    # slip: d_mix = np.einsum("ohw,chw->oc", d_out, joined)
    d_joined = np.einsum("oc,ohw->chw", mix, d_pre)
    d_big, d_skip = np.split(d_joined, 2)
    # slip: d_skip, d_big = np.split(d_joined, 2)
    d_small, d_kernel = upconv_backward(d_big, small, kernel)
    return d_small, d_skip, d_kernel, d_mix


def check():
    rng = np.random.default_rng(27)
    shapes = [(2, 2, 3), (2, 5, 7), (2, 2, 3, 3), (3, 4)]
    return gv.check_layer(decode, decode_backward, *[0.6 * rng.normal(size=s) for s in shapes])
