"""Linear, batch norm and leaky ReLU as one block, with examples in columns."""

import numpy as np

import gradviz as gv

epsilon = 1e-8


def block_forward(A_prev, W, gamma, beta):
    Z = np.dot(W, A_prev)
    mu = np.mean(Z, axis=1, keepdims=True)
    sigma2 = np.var(Z, axis=1, keepdims=True)
    Z_norm = (Z - mu) / np.sqrt(sigma2 + epsilon)
    Z_tilde = gamma * Z_norm + beta
    A = np.maximum(0.01 * Z_tilde, Z_tilde)
    return A, (A_prev, W, gamma, Z, mu, sigma2, Z_norm, Z_tilde)


def block_backward(dA, cache):
    A_prev, W, gamma, Z, mu, sigma2, Z_norm, Z_tilde = cache
    # slip: A_prev, W, gamma, Z, mu, sigma2, Z_tilde, Z_norm = cache
    m = Z.shape[1]
    dZ_tilde = np.where(Z_tilde > 0, dA, 0.01 * dA)
    # slip: dZ_tilde = np.where(Z_tilde > 0, dA, 0.01)
    dgamma = np.sum(dZ_tilde * Z_norm, axis=1, keepdims=True)
    # slip: dgamma = np.sum(dZ_tilde * Z_tilde, axis=1, keepdims=True)
    dbeta = np.sum(dZ_tilde, axis=1, keepdims=True)
    dZ_norm = dZ_tilde * gamma
    std = np.sqrt(sigma2 + epsilon)
    # slip: std = sigma2 + epsilon
    dsigma2 = np.sum(dZ_norm * (Z - mu), axis=1, keepdims=True) * -0.5 / std**3
    dmu = -np.sum(dZ_norm, axis=1, keepdims=True) / std
    # slip: dmu = -np.sum(dZ_norm, axis=0, keepdims=True) / std
    dZ = dZ_norm / std + dsigma2 * 2 * (Z - mu) / m + dmu / m
    # slip: dZ = dZ_norm / std + dsigma2 * 2 * (Z - mu) / m + dmu
    dW = np.dot(dZ, A_prev.T)
    dA_prev = np.dot(W.T, dZ)
    return dA_prev, dW, dgamma, dbeta


def check():
    np.random.seed(30)
    return gv.check_layer(
        block_forward,
        block_backward,
        np.random.randn(4, 6),
        np.random.randn(3, 4),
        np.random.randn(3, 1),
        np.random.randn(3, 1) * 0.3,
    )
