"""A residual block with inverted dropout between two square affine layers."""

import numpy as np

import gradviz as gv


def block_forward(x, w1, b1, w2, b2, dropout_param):
    p = dropout_param["p"]
    a = x.dot(w1) + b1
    r = np.maximum(a, 0)
    mask = np.random.default_rng(dropout_param["seed"]).random(r.shape) >= p
    d = r * mask / (1 - p)
    out = np.maximum(d.dot(w2) + b2 + x, 0)
    return out, {"x": x, "w1": w1, "w2": w2, "a": a, "r": r, "d": d, "m": mask, "p": p, "out": out}


def block_backward(dout, cache):
    dsum = dout * (cache["out"] > 0)
    dw2 = cache["d"].T.dot(dsum)
    # slip: dw2 = cache["r"].T.dot(dsum)
    db2 = dsum.sum(0)
    dd = dsum.dot(cache["w2"].T)
    dr = dd * cache["m"] / (1 - cache["p"])
    # slip: dr = dd * cache["m"]
    da = dr * (cache["a"] > 0)
    # slip: da = dr * (cache["x"] > 0)
    dw1 = cache["x"].T.dot(da)
    # slip: dw1 = da.T.dot(cache["x"])
    db1 = da.sum(0)
    dx = da.dot(cache["w1"].T) + dsum
    # slip: dx = da.dot(cache["w1"].T) + dout
    return dx, dw1, db1, dw2, db2


def check():
    rng = np.random.default_rng(22)
    args = [rng.normal(size=s) for s in [(6, 4), (4, 4), (4,), (4, 4), (4,)]]
    return gv.check_layer(block_forward, block_backward, *args, {"p": 0.3, "seed": 498})
