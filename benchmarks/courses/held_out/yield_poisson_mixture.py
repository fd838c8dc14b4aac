"""Negative log-likelihood of a mixture of Poisson regressions for fruit counts."""

import numpy as np

import gradviz as gv

rng = np.random.default_rng(33)
design = rng.normal(size=(8, 2))
counts = rng.poisson(3, size=8)[:, None]
exposure = rng.uniform(1, 3, size=(8, 1))


def nll(beta, eta):
    pi = np.exp(eta) / np.sum(np.exp(eta))
    rate = exposure * np.exp(design @ beta)
    joint = pi * np.exp(counts * np.log(rate) - rate)
    marginal = joint.sum(axis=1, keepdims=True)
    return -np.sum(np.log(marginal)), (pi, rate, joint, marginal)


def score(cache):
    pi, rate, joint, marginal = cache
    resp = joint / marginal
    # slip: resp = joint / joint.sum(axis=0)
    rate_bar = resp * (1 - counts / rate)
    # slip: rate_bar = pi * (1 - counts / rate)
    linear_bar = rate_bar * rate
    # slip: linear_bar = rate_bar * rate * exposure
    beta_bar = design.T @ linear_bar
    # slip: beta_bar = linear_bar.T @ design
    eta_bar = len(design) * pi - resp.sum(axis=0)
    # slip: eta_bar = pi - resp.sum(axis=0)
    return beta_bar, eta_bar


def check():
    beta = np.array([[0.3, -0.2], [0.1, 0.5]])
    return gv.check(nll, beta, np.array([0.4, -0.3]), grad=score)
