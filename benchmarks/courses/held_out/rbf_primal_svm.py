"""A kernel SVM in the primal with a squared hinge, after Cornell CS4780."""

import numpy as np

import gradviz as gv


def primal(alpha, b, gamma, xTr, yTr, C):
    diff = xTr[:, None, :] - xTr[None, :, :]
    D2 = np.sum(diff**2, axis=2)
    K = np.exp(-gamma[0] * D2)
    margins = yTr * (K @ alpha + b)
    slack = np.maximum(1 - margins, 0)
    loss = alpha @ K @ alpha + C * np.sum(slack**2)

    dmargins = -2 * C * slack
    # slip: dmargins = -2 * C * (1 - margins)
    dpreds = dmargins * yTr
    dalpha = K @ dpreds + 2 * K @ alpha
    # slip: dalpha = K @ dpreds + 2 * alpha
    db = np.sum(dpreds, keepdims=True)
    # slip: db = np.sum(dmargins, keepdims=True)
    dK = np.outer(dpreds, alpha) + np.outer(alpha, alpha)
    # slip: dK = np.outer(dpreds, alpha)
    dgamma = np.array([-np.sum(dK * K * D2)])
    # slip: dgamma = np.array([-np.sum(dK * K * gamma)])
    return loss, {"alpha": dalpha, "b": db, "gamma": dgamma}


def check():
    rng = np.random.default_rng(26)

    def rand(*shape):
        return 0.7 * rng.standard_normal(shape)

    xTr, yTr = rand(6, 2), np.array([1, -1, 1, 1, -1, -1])
    alpha = 2 * yTr * np.array([1.5, 0.1, 0.2, -0.3, 1.2, 0.1])
    return gv.check(primal, alpha, rand(1), np.array([0.8]), xTr, yTr, 2.0, grad=True)
