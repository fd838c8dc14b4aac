"""A denoising autoencoder with tied weights, examples in columns."""

import numpy as np

import gradviz as gv

rng = np.random.default_rng(27)
clean = rng.random((5, 6))
noisy = clean + 0.1 * rng.normal(size=clean.shape)


def f(z):
    return 1 / (1 + np.exp(-z))


def J(W, b_enc, b_dec):
    code = f(W @ noisy + b_enc)
    recon = f(W.T @ code + b_dec)
    return np.sum((recon - clean) ** 2) / clean.shape[1]


def nabla_J(W, b_enc, b_dec):
    code = f(W @ noisy + b_enc)
    recon = f(W.T @ code + b_dec)
    diff = 2 * (recon - clean) / clean.shape[1]
    # slip: diff = 2 * (recon - noisy) / clean.shape[1]
    # slip: diff = (recon - clean) / clean.shape[1]
    delta_out = diff * recon * (1 - recon)
    delta_hid = (W @ delta_out) * code * (1 - code)
    # slip: delta_hid = (W @ delta_out) * f(code) * (1 - f(code))
    nabla_W = delta_hid @ noisy.T + code @ delta_out.T
    # slip: nabla_W = delta_hid @ noisy.T
    # slip: nabla_W = delta_hid @ clean.T + code @ delta_out.T
    nabla_enc = delta_hid.sum(axis=1, keepdims=True)
    nabla_dec = delta_out.sum(axis=1, keepdims=True)
    return nabla_W, nabla_enc, nabla_dec


def check():
    W = np.random.default_rng(28).normal(size=(3, 5))
    return gv.check(J, W, np.zeros((3, 1)), np.zeros((5, 1)), grad=nabla_J)
