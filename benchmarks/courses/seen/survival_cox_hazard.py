"""Cox partial likelihood with an elastic-net penalty, from a biostatistics course."""

import numpy as np

import gradviz as gv


def partial_likelihood(beta, Z, time, event, l1, l2):
    eta = Z @ beta
    total = 0.0
    for i in np.flatnonzero(event):
        total -= eta[i] - np.log(np.exp(eta[time >= time[i]]).sum())
    return total / event.sum() + l1 * np.abs(beta).sum() + l2 / 2 * beta @ beta


def score_vector(beta, Z, time, event, l1, l2):
    hazard = np.exp(Z @ beta)
    U = np.zeros_like(beta)
    for i in np.flatnonzero(event):
        # slip: for i in range(len(event)):
        at_risk = time >= time[i]
        # slip: at_risk = time > time[i]
        share = hazard[at_risk] / hazard[at_risk].sum()
        # slip: share = hazard[at_risk] / hazard.sum()
        U += share @ Z[at_risk] - Z[i]
    U /= event.sum()
    # slip: U /= len(event)
    return U + l1 * np.sign(beta) + l2 * beta
    # slip: return U + l1 + l2 * beta


def check():
    rng = np.random.default_rng(19)
    Z, time = rng.normal(size=(8, 3)), rng.permutation(8) + 1
    event = np.array([1, 0, 1, 1, 0, 1, 1, 0])
    beta = np.array([0.4, -0.7, 0.2])
    return gv.check(partial_likelihood, beta, Z, time, event, 0.05, 0.1, grad=score_vector)
