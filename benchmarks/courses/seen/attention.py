"""One head of causal self-attention, as an object with dicts of parameters and gradients."""

import numpy as np

import gradviz as gv

rng = np.random.default_rng(0)


def softmax(s):
    e = np.exp(s - s.max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)


class Attention:
    def __init__(self, width):
        self.params = {k: rng.normal(size=(width, width)) / 2 for k in ("Wq", "Wk", "Wv")}
        self.grads = {}

    def forward(self, X):
        Q, K, V = X @ self.params["Wq"], X @ self.params["Wk"], X @ self.params["Wv"]
        S = Q @ K.T / np.sqrt(Q.shape[1])
        P = softmax(np.where(np.tri(len(X), dtype=bool), S, -1e9))
        self.saved = X, Q, K, V, P
        return P @ V

    def backward(self, dY):
        X, Q, K, V, P = self.saved
        # slip: X, Q, V, K, P = self.saved
        dV = P.T @ dY
        # slip: dV = P @ dY
        dP = dY @ V.T
        # slip: dP = V @ dY.T
        dS = P * (dP - np.sum(dP * P, axis=-1, keepdims=True))
        # slip: dS = P * (1 - P) * dP
        # slip: dS = P * (dP - np.sum(dP * P, axis=-1))
        dS = dS / np.sqrt(Q.shape[1])
        # slip: dS = dS / Q.shape[1]
        dQ = dS @ K
        # slip: dQ = dS @ Q
        dK = dS.T @ Q
        # slip: dK = dS @ Q
        self.grads["Wq"] = X.T @ dQ
        self.grads["Wk"] = X.T @ dK
        # slip: self.grads["Wk"] = dK.T @ X
        self.grads["Wv"] = X.T @ dV
        dX = dQ @ self.params["Wq"].T + dK @ self.params["Wk"].T
        dX += dV @ self.params["Wv"].T
        # slip: dX += dV @ self.params["Wv"]
        return dX


def check():
    return gv.check_layer(Attention(4), rng.normal(size=(5, 4)))
