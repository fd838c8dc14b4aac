"""A linear VAE with fixed noise and a Bernoulli decoder (after Stanford CS236)."""

import numpy as np

import gradviz as gv


def neg_elbo(W_mu, W_lv, W_dec, x, noise):
    B = len(x)
    mu, logvar = x @ W_mu, x @ W_lv
    std = np.exp(0.5 * logvar)
    z = mu + std * noise
    p = 1 / (1 + np.exp(-z @ W_dec))
    rec = -np.sum(x * np.log(p) + (1 - x) * np.log(1 - p))
    kl = 0.5 * np.sum(mu**2 + np.exp(logvar) - 1 - logvar)
    loss = (rec + kl) / B

    dlogit = (p - x) / B
    dW_dec = z.T @ dlogit
    # slip: dW_dec = mu.T @ dlogit
    dz = dlogit @ W_dec.T
    dmu = dz + mu / B
    # slip: dmu = dz + mu
    dstd = dz * noise
    # slip: dstd = dz
    dlogvar = 0.5 * std * dstd
    # slip: dlogvar = 0.5 * np.exp(logvar) * dstd
    dlogvar += 0.5 * (np.exp(logvar) - 1) / B
    # slip: dlogvar += 0.5 * (1 - np.exp(logvar)) / B
    return loss, {"W_mu": x.T @ dmu, "W_lv": x.T @ dlogvar, "W_dec": dW_dec}


def check():
    rng = np.random.default_rng(27)
    x = rng.integers(0, 2, size=(4, 6))
    W_mu, W_lv, W_dec = (
        0.4 * rng.normal(size=(6, 2)),
        0.4 * rng.normal(size=(6, 2)),
        0.4 * rng.normal(size=(2, 6)),
    )
    return gv.check(neg_elbo, W_mu, W_lv, W_dec, x, rng.normal(size=(4, 2)), grad=True)
