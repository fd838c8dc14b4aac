"""A residual block with RMS normalisation and a swish hidden layer."""

import numpy as np

import gradviz as gv


def block_forward(x, gain, w_up, w_down):
    rms = np.sqrt(np.mean(x**2, axis=-1, keepdims=True) + 1e-6)
    unit = x / rms
    normed = unit * gain
    u = normed @ w_up
    s = 1 / (1 + np.exp(-u))
    y = x + (u * s) @ w_down
    saved = dict(rms=rms, unit=unit, normed=normed, u=u, s=s, gain=gain, up=w_up, down=w_down)
    return y, saved


def block_backward(dy, cache):
    u, s, unit = cache["u"], cache["s"], cache["unit"]
    dw_down = (u * s).T @ dy
    dact = dy @ cache["down"].T
    du = dact * (s + u * s * (1 - s))
    # slip: du = dact * u * s * (1 - s)
    dw_up = cache["normed"].T @ du
    # slip: dw_up = unit.T @ du
    dnormed = du @ cache["up"].T
    dgain = np.sum(dnormed * unit, axis=0)
    dunit = dnormed * cache["gain"]
    dx = (dunit - unit * np.mean(dunit * unit, axis=-1, keepdims=True)) / cache["rms"]
    # slip: dx = dunit / cache["rms"]
    # slip: dx = (dunit - unit * np.sum(dunit * unit, axis=-1, keepdims=True)) / cache["rms"]
    return dx + dy, dgain, dw_up, dw_down
    # slip: return dx, dgain, dw_up, dw_down


def check():
    rng = np.random.default_rng(29)
    x, gain = rng.normal(size=(3, 4)), 1 + 0.3 * rng.normal(size=4)
    w_up, w_down = rng.normal(size=(4, 6)) * 0.5, rng.normal(size=(6, 4)) * 0.5
    return gv.check_layer(block_forward, block_backward, x, gain, w_up, w_down)
