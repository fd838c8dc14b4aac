"""Robust linear regression with the Huber loss and an elastic net penalty."""

import numpy as np

import gradviz as gv

rng = np.random.default_rng(23)
A = rng.normal(size=(12, 3))
obs = A @ np.array([1.0, -2.0, 0.5]) + rng.normal(size=12)
DELTA, L1, L2 = 1.5, 0.05, 0.1


def objective(coef, intercept):
    res = obs - (A @ coef + intercept)
    per_point = np.where(np.abs(res) <= DELTA, 0.5 * res**2, DELTA * (np.abs(res) - 0.5 * DELTA))
    return per_point.mean() + L1 * np.abs(coef).sum() + L2 / 2 * coef @ coef


def gradient(coef, intercept):
    res = obs - (A @ coef + intercept)
    inlier = np.abs(res) <= DELTA
    # slip: inlier = res <= DELTA
    psi = np.where(inlier, res, DELTA * np.sign(res))
    # slip: psi = np.where(inlier, res, np.sign(res))
    g_coef = -A.T @ psi / len(obs)
    # slip: g_coef = A.T @ psi / len(obs)
    g_coef += L1 * np.sign(coef) + L2 * coef
    # slip: g_coef += L1 + L2 * coef
    g_intercept = -psi.mean()
    # slip: g_intercept = -psi.sum()
    return g_coef, g_intercept


def check():
    return gv.check(objective, np.array([-0.3, -0.6, 1.1]), 0.4, grad=gradient)
