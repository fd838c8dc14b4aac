"""A pre-norm feed-forward block: RMS norm, SwiGLU and a skip connection."""

import numpy as np

import gradviz as gv


def block(x, gain, wg, wu, wd):
    rms = np.sqrt((x**2).mean(-1, keepdims=True) + 1e-6)
    n = x / rms * gain
    a, u = n @ wg, n @ wu
    s = 1 / (1 + np.exp(-a))
    return x + (a * s * u) @ wd, (x, gain, wg, wu, wd, rms, n, a, u, s)


def block_vjp(ct, cache):
    x, gain, wg, wu, wd, rms, n, a, u, s = cache
    ch = ct @ wd.T
    ca = ch * u * s * (1 + a * (1 - s))
    # slip: ca = ch * u * s * (1 - s)
    cu = ch * a * s
    # slip: cu = ch * s
    cn = sum(c @ w.T for c, w in zip((ca, cu), (wg, wu), strict=True))
    # slip: cn = sum(c @ w.T for c, w in zip((ca, cu), (wu, wg), strict=True))
    cgain = (cn * x / rms).sum(0)
    # slip: cgain = (cn * n).sum(0)
    cx = cn * gain / rms - x * (cn * gain * x).mean(-1, keepdims=True) / rms**3
    # slip: cx = cn * gain / rms - x * (cn * gain * x).mean(-1, keepdims=True) / rms**2
    return ct + cx, cgain, n.T @ ca, n.T @ cu, (a * s * u).T @ ct


def check():
    r = np.random.default_rng(30)
    shapes = (4, 3), 3, (3, 5), (3, 5), (5, 3)
    return gv.check_layer(block, block_vjp, *(r.normal(size=s) for s in shapes))
