"""The negative ELBO of a linear VAE with Bernoulli pixels, the noise held fixed."""

import numpy as np

import gradviz as gv

rng = np.random.default_rng(20)
pixels = rng.integers(0, 2, (4, 5))
noise = rng.normal(size=(4, 2))
BETA = 0.5


def neg_elbo(w_mu, w_lv, w_dec):
    n = len(pixels)
    mu, logvar = pixels @ w_mu, pixels @ w_lv
    sigma = np.exp(logvar / 2)
    z = mu + sigma * noise
    logits = z @ w_dec
    recon = np.sum(np.log1p(np.exp(logits)) - pixels * logits)
    kl = 0.5 * np.sum(mu**2 + np.exp(logvar) - logvar - 1)

    logits_bar = (1 / (1 + np.exp(-logits)) - pixels) / n
    # slip: logits_bar = (logits - pixels) / n
    z_bar = logits_bar @ w_dec.T
    mu_bar = z_bar + BETA * mu / n
    # slip: mu_bar = z_bar + mu / n
    logvar_bar = z_bar * noise * sigma / 2
    # slip: logvar_bar = z_bar * noise * sigma
    logvar_bar += BETA * (sigma**2 - 1) / (2 * n)
    # slip: logvar_bar += BETA * (sigma - 1) / (2 * n)
    w_dec_bar = z.T @ logits_bar
    # slip: w_dec_bar = mu.T @ logits_bar
    return (recon + BETA * kl) / n, (pixels.T @ mu_bar, pixels.T @ logvar_bar, w_dec_bar)


def check():
    r = np.random.default_rng(0)
    weights = [r.normal(0, 0.5, shape) for shape in [(5, 2), (5, 2), (2, 5)]]
    return gv.check(neg_elbo, *weights, grad=True)
