"""Negative log-likelihood of a diagonal Gaussian mixture, after Murphy's book."""

import numpy as np

import gradviz as gv


def nll(logits, mu, log_sigma, X):
    N, D = X.shape
    pi = np.exp(logits) / np.exp(logits).sum()
    sigma = np.exp(log_sigma)
    z = (X[:, None, :] - mu) / sigma
    log_pdf = -0.5 * (z**2).sum(2) - log_sigma.sum(1) - D / 2 * np.log(2 * np.pi)
    joint = pi * np.exp(log_pdf)
    evidence = joint.sum(1, keepdims=True)
    value = -np.log(evidence).mean()

    resp = joint / evidence
    # slip: resp = np.exp(log_pdf) / evidence
    Nk = resp.sum(0)
    d_logits = pi - Nk / N
    # slip: d_logits = -Nk / N * (1 - pi)
    d_z = resp[:, :, None] * z / N
    d_mu = -(d_z / sigma).sum(0)
    # slip: d_mu = -(d_z / sigma**2).sum(0)
    d_log_sigma = -(d_z * z).sum(0)
    # slip: d_log_sigma = -(d_z * z / sigma).sum(0)
    d_log_sigma += Nk[:, None] / N
    # slip: d_log_sigma += Nk[:, None] * D / N
    return value, {"logits": d_logits, "mu": d_mu, "log_sigma": d_log_sigma}


def check():
    rng = np.random.default_rng(28)

    def draw(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check(nll, draw(3), draw(3, 2), 0.4 * draw(3, 2), draw(7, 2), grad=True)
