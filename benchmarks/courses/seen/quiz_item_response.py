"""Two-parameter item response model fitted to a list of quiz answers."""

import numpy as np

import gradviz as gv


def neg_log_posterior(theta, beta, log_a, student, question, correct):
    a = np.exp(log_a)
    gap = theta[student] - beta[question]
    p = 1 / (1 + np.exp(-a[question] * gap))
    nll = -np.sum(correct * np.log(p) + (1 - correct) * np.log(1 - p))
    nll += np.sum(theta**2) / (2 * 1.5**2)

    resid = p - correct
    # slip: resid = (p - correct) * p * (1 - p)
    d_theta = theta / 1.5**2
    # slip: d_theta = theta / 1.5
    np.add.at(d_theta, student, resid * a[question])
    # slip: d_theta[student] += resid * a[question]
    d_beta = -a * np.bincount(question, weights=resid)
    # slip: d_beta = a * np.bincount(question, weights=resid)
    d_log_a = a * np.bincount(question, weights=resid * gap)
    # slip: d_log_a = np.bincount(question, weights=resid * gap)
    return nll, (d_theta, d_beta, d_log_a, None, None, None)


def check():
    rng = np.random.default_rng(6)
    student = np.array([0, 0, 1, 1, 1, 2, 3, 3, 4, 4])
    question = np.array([0, 1, 0, 2, 3, 1, 2, 3, 0, 3])
    correct = rng.integers(2, size=10)
    start = rng.normal(size=5), rng.normal(size=4), 0.3 * rng.normal(size=4)
    return gv.check(neg_log_posterior, *start, student, question, correct, grad=True)
