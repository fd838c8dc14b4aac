"""The feed-forward half of a transformer block, with GELU and a skip connection."""

import numpy as np

import gradviz as gv

S = np.sqrt(2.0 / np.pi)


def gelu(x):
    return 0.5 * x * (1 + np.tanh(S * (x + 0.044715 * x**3)))


def gelu_backward(dout, x):
    t = np.tanh(S * (x + 0.044715 * x**3))
    dinner = S * (1 + 3 * 0.044715 * x**2)
    # slip: dinner = S * (1 + 0.044715 * x**2)
    local = 0.5 * (1 + t) + 0.5 * x * (1 - t**2) * dinner
    # slip: local = 0.5 * (1 + t) + 0.5 * (1 - t**2) * dinner
    return local * dout


def mlp_forward(x, fcw, fcb, projw):
    fch = x @ fcw + fcb
    fch_gelu = gelu(fch)
    return x + fch_gelu @ projw, (x, fcw, projw, fch, fch_gelu)


def mlp_backward(dout, cache):
    x, fcw, projw, fch, fch_gelu = cache
    # slip: x, fcw, projw, fch_gelu, fch = cache
    dprojw = np.einsum("bth,btc->hc", fch_gelu, dout)
    dfch_gelu = dout @ projw.T
    dfch = gelu_backward(dfch_gelu, fch)
    # slip: dfch = gelu_backward(dfch_gelu, fch_gelu)
    dfcw = np.einsum("btc,bth->ch", x, dfch)
    dfcb = dfch.sum(axis=(0, 1))
    # slip: dfcb = dfch.sum(axis=0)
    dx = dout + dfch @ fcw.T
    # slip: dx = 1 + dfch @ fcw.T
    return dx, dfcw, dfcb, dprojw


def check():
    g = np.random.default_rng(13)
    return gv.check_layer(
        mlp_forward,
        mlp_backward,
        g.normal(size=(2, 3, 3)),
        g.normal(size=(3, 6)) * 0.6,
        g.normal(size=6),
        g.normal(size=(6, 3)),
    )
