"""Negative log-likelihood of a Gaussian mixture for geyser waiting times."""

import numpy as np

import gradviz as gv


def joint(logit_pi, mu, log_sd, obs):
    pi = np.exp(logit_pi) / np.exp(logit_pi).sum()
    z = (obs[:, None] - mu) / np.exp(log_sd)
    return pi * np.exp(-(z**2) / 2 - log_sd) / np.sqrt(2 * np.pi), pi, z


def negloglik(logit_pi, mu, log_sd, obs):
    return -np.log(joint(logit_pi, mu, log_sd, obs)[0].sum(axis=1)).sum()


def score(logit_pi, mu, log_sd, obs):
    dens, pi, z = joint(logit_pi, mu, log_sd, obs)
    resp = dens / dens.sum(axis=1, keepdims=True)
    # slip: resp = dens / dens.sum(axis=0, keepdims=True)
    n_k = resp.sum(axis=0)
    by_logit = len(obs) * pi - n_k
    # slip: by_logit = pi - n_k
    by_mu = -(resp * z).sum(axis=0) / np.exp(log_sd)
    # slip: by_mu = -(resp * z).sum(axis=0) / np.exp(2 * log_sd)
    by_sd = (n_k - (resp * z**2).sum(axis=0)) / np.exp(log_sd)
    # slip: by_sd = -(resp * z**2).sum(axis=0) / np.exp(log_sd)
    by_log_sd = by_sd * np.exp(log_sd)
    # slip: by_log_sd = by_sd / np.exp(log_sd)
    return by_logit, by_mu, by_log_sd, None


def check():
    obs = np.random.default_rng(27).normal(0, 1.5, 10)
    start = np.array([0.2, -0.3, 0.5]), np.array([-1.0, 0.3, 1.4]), np.array([-0.2, 0.3, 0.1])
    return gv.check(negloglik, *start, obs, grad=score)
