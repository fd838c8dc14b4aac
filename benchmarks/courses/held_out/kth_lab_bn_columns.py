"""A hidden layer with batch normalisation, with one example in each column."""

import numpy as np

import gradviz as gv


def ForwardPass(X, W, gamma, beta):
    S = W @ X
    mu = np.mean(S, axis=1, keepdims=True)
    v = np.var(S, axis=1, keepdims=True) + 1e-6
    S_hat = (S - mu) / np.sqrt(v)
    H = np.maximum(0, gamma * S_hat + beta)
    return H, (X, W, gamma, S, mu, v, S_hat, H)


def BatchNormBackPass(G, S, mu, v):
    n = G.shape[1]
    G1 = G * v**-0.5
    G2 = G * v**-1.5
    # slip: G2 = G * v**1.5
    D = S - mu
    c = np.sum(G2 * D, axis=1, keepdims=True)
    # slip: c = np.sum(G2 * S, axis=1, keepdims=True)
    return G1 - np.sum(G1, axis=1, keepdims=True) / n - D * c / n
    # slip: return G1 - np.sum(G1, axis=0, keepdims=True) / n - D * c / n


def BackwardPass(G, cache):
    X, W, gamma, S, mu, v, S_hat, H = cache
    G = G * (H > 0)
    # slip: G = G * (S > 0)
    grad_gamma = np.sum(G * S_hat, axis=1, keepdims=True)
    grad_beta = np.sum(G, axis=1, keepdims=True)
    G = G * gamma
    G = BatchNormBackPass(G, S, mu, v)
    # slip: G = BatchNormBackPass(G, S_hat, mu, v)
    return W.T @ G, G @ X.T, grad_gamma, grad_beta


def check():
    rng = np.random.default_rng(2424)
    X, W = rng.normal(size=(3, 6)), rng.normal(size=(4, 3))
    gamma, beta = rng.normal(1, 0.2, (4, 1)), rng.normal(0, 0.5, (4, 1))
    return gv.check_layer(ForwardPass, BackwardPass, X, W, gamma, beta)
