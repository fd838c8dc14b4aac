"""A hidden layer with batch norm and Bessel's correction, one small step at a time."""

import numpy as np

import gradviz as gv


def forward(hprebn, bngain, bnbias):
    n = hprebn.shape[0]
    bnmeani = 1 / n * hprebn.sum(0, keepdims=True)
    bndiff = hprebn - bnmeani
    bndiff2 = bndiff**2
    bnvar = 1 / (n - 1) * bndiff2.sum(0, keepdims=True)
    bnvar_inv = (bnvar + 1e-5) ** -0.5
    bnraw = bndiff * bnvar_inv
    h = np.tanh(bngain * bnraw + bnbias)
    return h, (n, bndiff, bnvar, bnvar_inv, bnraw, bngain, h)


def backward(dh, cache):
    n, bndiff, bnvar, bnvar_inv, bnraw, bngain, h = cache
    dhpreact = (1.0 - h**2) * dh
    dbngain = (bnraw * dhpreact).sum(0, keepdims=True)
    # slip: dbngain = (bnraw * dh).sum(0, keepdims=True)
    dbnbias = dhpreact.sum(0, keepdims=True)
    dbnraw = bngain * dhpreact
    dbndiff = bnvar_inv * dbnraw
    dbnvar_inv = (bndiff * dbnraw).sum(0, keepdims=True)
    dbnvar = -0.5 * (bnvar + 1e-5) ** -1.5 * dbnvar_inv
    # slip: dbnvar = -0.5 * (bnvar + 1e-5) ** -0.5 * dbnvar_inv
    dbndiff2 = (1.0 / (n - 1)) * np.ones_like(bndiff) * dbnvar
    # slip: dbndiff2 = (1.0 / n) * np.ones_like(bndiff) * dbnvar
    dbndiff += 2 * bndiff * dbndiff2
    # slip: dbndiff += bndiff * dbndiff2
    dhprebn = dbndiff.copy()
    dbnmeani = (-dbndiff).sum(0)
    # slip: dbnmeani = dbndiff.sum(0)
    dhprebn += 1.0 / n * dbnmeani
    return dhprebn, dbngain, dbnbias


def check():
    g = np.random.default_rng(9)
    return gv.check_layer(
        forward,
        backward,
        g.normal(size=(8, 4)),
        1 + 0.2 * g.normal(size=(1, 4)),
        0.1 * g.normal(size=(1, 4)),
    )
