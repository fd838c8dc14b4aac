"""A linear variational autoencoder with fixed noise and a Gaussian decoder."""

import numpy as np

import gradviz as gv

_rng = np.random.default_rng(30)
batch = _rng.normal(size=(5, 4))
noise = _rng.normal(size=(5, 2))
BETA = 0.5


def neg_elbo(W_mu, W_lv, W_dec):
    B = len(batch)
    mu, logvar = batch @ W_mu, batch @ W_lv
    std = np.exp(0.5 * logvar)
    z = mu + std * noise
    recon = z @ W_dec
    kl = 0.5 * np.sum(mu**2 + np.exp(logvar) - logvar - 1)
    loss = (0.5 * np.sum((recon - batch) ** 2) + BETA * kl) / B

    dL_drecon = (recon - batch) / B
    dL_dW_dec = z.T @ dL_drecon
    # slip: dL_dW_dec = mu.T @ dL_drecon
    dL_dz = dL_drecon @ W_dec.T
    dL_dmu = dL_dz + BETA * mu / B
    # slip: dL_dmu = dL_dz + mu / B
    dL_dstd = dL_dz * noise
    # slip: dL_dstd = dL_dz
    dL_dlogvar = dL_dstd * 0.5 * std
    # slip: dL_dlogvar = dL_dstd * std
    dL_dlogvar += BETA * 0.5 * (np.exp(logvar) - 1) / B
    # slip: dL_dlogvar += BETA * 0.5 * (std - 1) / B
    return loss, (batch.T @ dL_dmu, batch.T @ dL_dlogvar, dL_dW_dec)


def check():
    rng = np.random.default_rng(31)
    W_mu, W_lv = 0.4 * rng.normal(size=(2, 4, 2))
    return gv.check(neg_elbo, W_mu, W_lv, rng.normal(size=(2, 4)), grad=True)
