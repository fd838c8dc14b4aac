"""A small variational autoencoder with examples in columns and fixed noise."""

import numpy as np

import gradviz as gv


def negative_elbo(W_mu, W_logvar, W_dec, b_dec, X, noise):
    m = X.shape[1]
    mu, logvar = W_mu @ X, W_logvar @ X
    std = np.exp(0.5 * logvar)
    z = mu + std * noise
    x_hat = 1 / (1 + np.exp(-(W_dec @ z + b_dec)))
    recon = -np.sum(X * np.log(x_hat) + (1 - X) * np.log(1 - x_hat))
    kl = -0.5 * np.sum(1 + logvar - mu**2 - np.exp(logvar))
    loss = (recon + kl) / m

    g_logits = (x_hat - X) / m
    # slip: g_logits = (x_hat - X) * x_hat * (1 - x_hat) / m
    g_W_dec = g_logits @ z.T
    # slip: g_W_dec = g_logits @ mu.T
    g_b_dec = g_logits.sum(axis=1, keepdims=True)
    g_z = W_dec.T @ g_logits
    g_mu = g_z + mu / m
    # slip: g_mu = g_z + mu
    g_logvar = 0.5 * g_z * noise * std
    # slip: g_logvar = g_z * noise
    g_logvar += 0.5 * (np.exp(logvar) - 1) / m
    # slip: g_logvar += 0.5 * (std - 1) / m
    return loss, [g_mu @ X.T, g_logvar @ X.T, g_W_dec, g_b_dec]


def check():
    rng = np.random.default_rng(27)
    X, noise = rng.random((6, 4)), rng.normal(size=(2, 4))
    weights = [0.5 * rng.normal(size=s) for s in [(2, 6), (2, 6), (6, 2), (6, 1)]]

    def f(W_mu, W_logvar, W_dec, b_dec):
        return negative_elbo(W_mu, W_logvar, W_dec, b_dec, X, noise)

    return gv.check(f, *weights, grad=True)
