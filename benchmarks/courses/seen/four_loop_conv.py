"""Convolution with padding and stride, in four loops."""

import numpy as np

import gradviz as gv


def conv_fw(imgs, kernels, bias, stride, pad):
    B, C, H, W = imgs.shape
    K, _, kh, kw = kernels.shape
    padded = np.pad(imgs, ((0, 0), (0, 0), (pad, pad), (pad, pad)))
    oh = (H + 2 * pad - kh) // stride + 1
    ow = (W + 2 * pad - kw) // stride + 1
    maps = np.zeros((B, K, oh, ow))
    for b in range(B):
        for k in range(K):
            for r in range(oh):
                for c in range(ow):
                    top, left = r * stride, c * stride
                    window = padded[b, :, top : top + kh, left : left + kw]
                    maps[b, k, r, c] = np.sum(window * kernels[k]) + bias[k]
    return maps, (padded, kernels, stride, pad)


def conv_bw(d_maps, cache):
    padded, kernels, stride, pad = cache
    # slip: padded, kernels, pad, stride = cache
    B, K, oh, ow = d_maps.shape
    kh, kw = kernels.shape[2:]
    d_padded = np.zeros_like(padded)
    d_kernels = np.zeros_like(kernels)
    d_bias = np.zeros(K)
    for b in range(B):
        for k in range(K):
            d_bias[k] += d_maps[b, k].sum()
            # slip: d_bias[k] = d_maps[b, k].sum()
            for r in range(oh):
                for c in range(ow):
                    top, left = r * stride, c * stride
                    # slip: top, left = r, c
                    g = d_maps[b, k, r, c]
                    # slip: g = d_maps[b, k, c, r]
                    d_kernels[k] += g * padded[b, :, top : top + kh, left : left + kw]
                    d_padded[b, :, top : top + kh, left : left + kw] += g * kernels[k]
                    # slip: d_padded[b, :, top : top + kh, left : left + kw] = g * kernels[k]
    d_imgs = d_padded[:, :, pad:-pad, pad:-pad]
    # slip: d_imgs = d_padded[:, :, : -2 * pad, : -2 * pad]
    return d_imgs, d_kernels, d_bias


def check():
    rng = np.random.default_rng(7)
    imgs, kernels = rng.normal(size=(2, 2, 5, 5)), rng.normal(size=(2, 2, 3, 3))
    return gv.check_layer(conv_fw, conv_bw, imgs, kernels, rng.normal(size=2), 2, 1)
