"""Deep tanh network kept in lists, with French names and examples in columns."""

import numpy as np

import gradviz as gv


def propagation(X, poids, biais):
    activations = [X]
    for k in range(len(poids) - 1):
        activations.append(np.tanh(poids[k] @ activations[-1] + biais[k]))
    return poids[-1] @ activations[-1] + biais[-1], activations


class Reseau:
    def __init__(self, tailles, alea):
        self.params = {}
        self.n = len(tailles) - 1
        for k in range(self.n):
            self.params[f"W{k}"] = 0.6 * alea.normal(size=(tailles[k + 1], tailles[k]))
            self.params[f"b{k}"] = 0.2 * alea.normal(size=(tailles[k + 1], 1))

    def forward(self, X):
        self.poids = [self.params[f"W{k}"] for k in range(self.n)]
        biais = [self.params[f"b{k}"] for k in range(self.n)]
        sortie, self.activations = propagation(X, self.poids, biais)
        return sortie

    def backward(self, erreur):
        self.grads = {}
        for k in reversed(range(self.n)):
            entree = self.activations[k]
            self.grads[f"W{k}"] = erreur @ entree.T
            # slip: self.grads[f"W{k}"] = erreur @ np.tanh(entree).T
            self.grads[f"b{k}"] = erreur.sum(axis=1, keepdims=True)
            # slip: self.grads[f"b{k}"] = erreur[:, -1:]
            erreur = self.poids[k].T @ erreur
            if k > 0:
                # slip: if k > 1:
                erreur = erreur * (1 - entree**2)
                # slip: erreur = erreur * (1 - entree) ** 2
                # slip: erreur = 1 - entree**2
        return erreur


def check():
    alea = np.random.default_rng(12)
    return gv.check_layer(Reseau([3, 5, 4, 4, 2], alea), alea.normal(size=(3, 6)))
