"""The negative log likelihood of a one-dimensional Gaussian mixture, for gradient descent."""

import numpy as np

import gradviz as gv


def joint(logit, mu, log_sigma, data):
    pi = np.exp(logit) / np.sum(np.exp(logit))
    sigma = np.exp(log_sigma)
    z = (data[:, None] - mu) / sigma
    return pi * np.exp(-0.5 * z**2) / (sigma * np.sqrt(2 * np.pi)), pi, sigma, z


def nll(logit, mu, log_sigma, data):
    p = joint(logit, mu, log_sigma, data)[0]
    return -np.sum(np.log(p.sum(axis=1)))


def nll_bar(logit, mu, log_sigma, data):
    p, pi, sigma, z = joint(logit, mu, log_sigma, data)
    resp = p / p.sum(axis=1, keepdims=True)
    # slip: resp = p / p.sum(axis=0, keepdims=True)
    logit_bar = len(data) * pi - resp.sum(axis=0)
    # slip: logit_bar = pi - resp.sum(axis=0)
    mu_bar = -np.sum(resp * z / sigma, axis=0)
    # slip: mu_bar = -np.sum(resp * z / sigma**2, axis=0)
    # slip: mu_bar = np.sum(resp * z / sigma, axis=0)
    log_sigma_bar = np.sum(resp * (1 - z**2), axis=0)
    # slip: log_sigma_bar = np.sum(resp * -(z**2), axis=0)
    return logit_bar, mu_bar, log_sigma_bar, None


def check():
    rng = np.random.default_rng(28)
    data = 2 * rng.normal(size=10)
    return gv.check(
        nll, rng.normal(0, 0.5, 3), rng.normal(size=3), rng.normal(0, 0.5, 3), data, grad=nll_bar
    )
