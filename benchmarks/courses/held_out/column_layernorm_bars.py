"""Layer norm on columns, with bar notation for error signals (after Toronto CSC413)."""

import numpy as np

import gradviz as gv


def norm_forward(h, gain, shift):
    mu = h.mean(axis=0, keepdims=True)
    c = h - mu
    sigma = np.sqrt((c**2).mean(axis=0, keepdims=True) + 1e-5)
    u = c / sigma
    return gain * u + shift, (c, sigma, u, gain)


def norm_backward(y_bar, cache):
    c, sigma, u, gain = cache
    D = c.shape[0]
    # slip: D = c.shape[1]
    gain_bar = (y_bar * u).sum(axis=1, keepdims=True)
    shift_bar = y_bar.sum(axis=1, keepdims=True)
    u_bar = y_bar * gain
    # slip: u_bar = y_bar
    sigma_bar = -(u_bar * c).sum(axis=0, keepdims=True) / sigma**2
    # slip: sigma_bar = -(u_bar * u).sum(axis=0, keepdims=True) / sigma**2
    var_bar = sigma_bar / (2 * sigma)
    # slip: var_bar = sigma_bar / sigma
    c_bar = u_bar / sigma + 2 * c * var_bar / D
    h_bar = c_bar - c_bar.mean(axis=0, keepdims=True)
    # slip: h_bar = c_bar - c_bar.mean(axis=1, keepdims=True)
    return h_bar, gain_bar, shift_bar


def check():
    rng = np.random.default_rng(8)
    return gv.check_layer(
        norm_forward,
        norm_backward,
        rng.normal(size=(5, 3)),
        rng.normal(size=(5, 1)),
        rng.normal(size=(5, 1)),
    )
