"""The negative log marginal likelihood of a Gaussian process, by its log hyperparameters."""

import numpy as np

import gradviz as gv


def kernel_parts(theta, x):
    ell, sf, sn = np.exp(theta[0]), np.exp(theta[1]), np.exp(theta[2])
    r2 = (x[:, None] - x[None, :]) ** 2
    Kf = sf**2 * np.exp(-r2 / (2 * ell**2))
    return ell, sn, r2, Kf, Kf + sn**2 * np.eye(len(x))


def nlml(theta, x, y):
    K = kernel_parts(theta, x)[-1]
    return 0.5 * y @ np.linalg.solve(K, y) + 0.5 * np.log(np.linalg.det(K))


def nlml_grad(theta, x, y):
    ell, sn, r2, Kf, K = kernel_parts(theta, x)
    K_inv = np.linalg.inv(K)
    # slip: K_inv = np.linalg.inv(Kf)
    alpha = K_inv @ y
    dK = 0.5 * (K_inv - np.outer(alpha, alpha))
    # slip: dK = 0.5 * (K_inv - alpha @ alpha.T)
    g = np.zeros(3)
    g[0] = np.sum(dK * Kf * r2) / ell**2
    # slip: g[0] = np.sum(dK * Kf * r2) / ell**3
    g[1] = 2 * np.trace(dK @ Kf)
    # slip: g[1] = 2 * np.trace(dK * Kf)
    g[2] = 2 * sn**2 * np.trace(dK)
    # slip: g[2] = sn**2 * np.trace(dK)
    return g


def check():
    rng = np.random.default_rng(26)
    x = np.linspace(-3, 3, 6)
    y = np.sin(x) + 0.1 * rng.normal(size=6)
    return gv.check(nlml, np.array([0.2, 0.3, -1.0]), x, y, grad=nlml_grad)
