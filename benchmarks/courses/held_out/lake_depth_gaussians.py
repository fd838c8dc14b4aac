"""The negative log-likelihood of a mixture of Gaussians in one dimension."""

import numpy as np

import gradviz as gv


def components(logits, means, log_sd, data):
    pi = np.exp(logits) / np.sum(np.exp(logits))
    sd = np.exp(log_sd)
    z = (data[:, None] - means) / sd
    joint = pi * np.exp(-0.5 * z**2) / (sd * np.sqrt(2 * np.pi))
    return pi, sd, z, joint


def nll(logits, means, log_sd, data):
    joint = components(logits, means, log_sd, data)[3]
    return -np.sum(np.log(joint.sum(axis=1)))


def score(logits, means, log_sd, data):
    pi, sd, z, joint = components(logits, means, log_sd, data)
    resp = joint / joint.sum(axis=1, keepdims=True)
    # slip: resp = joint / joint.sum(axis=0, keepdims=True)
    N_k = resp.sum(axis=0)
    d_logits = len(data) * pi - N_k
    # slip: d_logits = pi - N_k
    # slip: d_logits = -N_k * (1 - pi)
    d_means = -np.sum(resp * z / sd, axis=0)
    # slip: d_means = -np.sum(resp * z / sd**2, axis=0)
    d_log_sd = np.sum(resp * (1 - z**2), axis=0)
    # slip: d_log_sd = np.sum(resp * (1 - z**2) / sd, axis=0)
    return d_logits, d_means, d_log_sd, None


def check():
    rng = np.random.default_rng(9)
    data = rng.normal(3, 2, size=10)
    start = rng.normal(size=3), np.array([1.0, 3.0, 5.5]), rng.normal(0, 0.4, 3)
    return gv.check(nll, *start, data, grad=score)
