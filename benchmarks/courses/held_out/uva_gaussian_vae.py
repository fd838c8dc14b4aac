"""A one-layer variational autoencoder with fixed noise, as in Amsterdam's course."""

import numpy as np

import gradviz as gv


def neg_elbo(W_mean, W_logvar, W_dec, imgs, noise):
    B = len(imgs)
    mean, logvar = imgs @ W_mean, imgs @ W_logvar
    std = np.exp(0.5 * logvar)
    z = mean + std * noise
    recon = 1 / (1 + np.exp(-z @ W_dec))
    L_rec = -np.sum(imgs * np.log(recon) + (1 - imgs) * np.log(1 - recon))
    L_reg = 0.5 * np.sum(np.exp(logvar) + mean**2 - 1 - logvar)
    loss = (L_rec + L_reg) / B

    dlogits = (recon - imgs) / B
    # slip: dlogits = (recon - imgs) / imgs.size
    dW_dec = z.T @ dlogits
    # slip: dW_dec = mean.T @ dlogits
    dz = dlogits @ W_dec.T
    dmean = dz + mean / B
    # slip: dmean = dz + mean
    dlogvar = 0.5 * dz * noise * std
    # slip: dlogvar = dz * noise * std
    dlogvar += 0.5 * (np.exp(logvar) - 1) / B
    # slip: dlogvar += 0.5 * (std - 1) / B
    return loss, {"W_mean": imgs.T @ dmean, "W_logvar": imgs.T @ dlogvar, "W_dec": dW_dec}


def check():
    rng = np.random.default_rng(29)

    def randn(*shape):
        return 0.7 * rng.standard_normal(shape)

    imgs = rng.integers(0, 2, size=(4, 6))
    return gv.check(neg_elbo, randn(6, 2), randn(6, 2), randn(2, 6), imgs, randn(4, 2), grad=True)
