"""A small variational autoencoder, in the bar notation for error signals."""

import numpy as np

import gradviz as gv

rng = np.random.default_rng(413)
x = rng.integers(0, 2, size=(4, 6))
noise = rng.normal(size=(4, 2))


def neg_elbo(W_mu, W_lv, W_dec):
    N = len(x)
    mu, logvar = x @ W_mu, x @ W_lv
    sigma = np.exp(0.5 * logvar)
    z = mu + sigma * noise
    y = 1 / (1 + np.exp(-z @ W_dec))
    recon = -np.sum(x * np.log(y) + (1 - x) * np.log(1 - y))
    kl = 0.5 * np.sum(mu**2 + np.exp(logvar) - logvar - 1)

    logit_bar = (y - x) / N
    # slip: logit_bar = (y - x) * y * (1 - y) / N
    W_dec_bar = z.T @ logit_bar
    # slip: W_dec_bar = mu.T @ logit_bar
    z_bar = logit_bar @ W_dec.T
    mu_bar = z_bar + mu / N
    # slip: mu_bar = z_bar + mu
    sigma_bar = z_bar * noise
    logvar_bar = 0.5 * sigma_bar * sigma
    # slip: logvar_bar = sigma_bar * sigma
    logvar_bar += 0.5 * (np.exp(logvar) - 1) / N
    # slip: logvar_bar += 0.5 * (sigma - 1) / N
    return (recon + kl) / N, (x.T @ mu_bar, x.T @ logvar_bar, W_dec_bar)


def check():
    init = np.random.default_rng(0)
    weights = [0.4 * init.normal(size=s) for s in [(6, 2), (6, 2), (2, 6)]]
    return gv.check(neg_elbo, *weights, grad=True)
