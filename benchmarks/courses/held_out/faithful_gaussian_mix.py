"""Negative log likelihood of a 1-D Gaussian mixture (after Bishop)."""

import numpy as np

import gradviz as gv


def neg_log_lik(logits, mu, log_sigma, x):
    pi = np.exp(logits) / np.sum(np.exp(logits))
    sigma = np.exp(log_sigma)
    z = (x[:, None] - mu) / sigma
    dens = np.exp(-0.5 * z**2) / (np.sqrt(2 * np.pi) * sigma)
    joint = pi * dens
    nll = -np.sum(np.log(joint.sum(axis=1)))

    gamma = joint / joint.sum(axis=1, keepdims=True)
    # slip: gamma = dens / dens.sum(axis=1, keepdims=True)
    # slip: gamma = joint / joint.sum(axis=0, keepdims=True)
    Nk = gamma.sum(axis=0)
    g_logits = len(x) * pi - Nk
    # slip: g_logits = pi - Nk
    g_mu = -np.sum(gamma * z / sigma, axis=0)
    # slip: g_mu = -np.sum(gamma * z / sigma**2, axis=0)
    g_sigma = np.sum(gamma * (1 - z**2), axis=0) / sigma
    g_log_sigma = g_sigma * sigma
    # slip: g_log_sigma = g_sigma
    return nll, (g_logits, g_mu, g_log_sigma, None)


def check():
    rng = np.random.default_rng(26)
    return gv.check(
        neg_log_lik,
        rng.normal(size=3),
        rng.normal(size=3),
        0.4 * rng.normal(size=3),
        1.5 * rng.normal(size=10),
        grad=True,
    )
