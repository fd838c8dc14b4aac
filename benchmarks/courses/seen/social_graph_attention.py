"""Graph attention layer on a small friendship network."""

import numpy as np

import gradviz as gv


def leaky(e):
    return np.where(e > 0, e, 0.2 * e)


def leaky_slope(e):
    return np.where(e > 0, 1.0, 0.2)
    # slip: return np.where(e > 0, 1.0, 0.01)


class GraphAttention:
    def __init__(self, adjacency, n_in, n_out, rng):
        self.adjacency = adjacency
        self.params = {"W": 0.7 * rng.normal(size=(n_in, n_out))}
        self.params["src"] = rng.normal(size=n_out)
        self.params["dst"] = rng.normal(size=n_out)
        self.grads = {}

    def forward(self, H):
        Z = H @ self.params["W"]
        raw = (Z @ self.params["src"])[:, None] + (Z @ self.params["dst"])[None, :]
        weights = np.exp(leaky(raw)) * self.adjacency
        alpha = weights / weights.sum(axis=1, keepdims=True)
        self.cache = H, Z, raw, alpha
        return alpha @ Z

    def backward(self, G):
        H, Z, raw, alpha = self.cache
        dalpha = G @ Z.T
        de = alpha * (dalpha - (alpha * dalpha).sum(axis=1, keepdims=True))
        # slip: de = alpha * (1 - alpha) * dalpha
        draw = de * leaky_slope(raw)
        dsrc, ddst = draw.sum(axis=1), draw.sum(axis=0)
        # slip: dsrc, ddst = draw.sum(axis=0), draw.sum(axis=1)
        self.grads["src"] = Z.T @ dsrc
        self.grads["dst"] = Z.T @ ddst
        dZ = alpha.T @ G
        # slip: dZ = self.adjacency.T @ G
        dZ += np.outer(dsrc, self.params["src"])
        dZ += np.outer(ddst, self.params["dst"])
        # slip: dZ += np.outer(ddst, self.params["src"])
        self.grads["W"] = H.T @ dZ
        return dZ @ self.params["W"].T


def check():
    rng = np.random.default_rng(23)
    adjacency = np.eye(5, dtype=int)
    for a, b in [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (1, 4)]:
        adjacency[a, b] = adjacency[b, a] = 1
    return gv.check_layer(GraphAttention(adjacency, 4, 3, rng), rng.normal(size=(5, 4)))
