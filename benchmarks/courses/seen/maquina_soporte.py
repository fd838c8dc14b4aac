"""Maquina de vectores de soporte multiclase con perdida bisagra al cuadrado."""

import numpy as np

import gradviz as gv


class MaquinaSoporte:
    def __init__(self, X, etiquetas, C):
        self.X, self.etiquetas, self.C = X, etiquetas, C

    def costo(self, W, b):
        filas = np.arange(len(self.X))
        puntajes = self.X @ W + b
        correctos = puntajes[filas, self.etiquetas][:, None]
        ajenos = 1 - np.eye(W.shape[1])[self.etiquetas]
        self.margenes = np.maximum(0, puntajes - correctos + 1) * ajenos
        return 0.5 * np.sum(W**2) + self.C * np.sum(self.margenes**2) / len(self.X)

    def gradiente(self, W, b):
        n = len(self.X)
        G = 2 * self.margenes
        # slip: G = 2.0 * (self.margenes > 0)
        G[np.arange(n), self.etiquetas] = -G.sum(axis=1)
        # slip: G[np.arange(n), self.etiquetas] = -G.max(axis=1)
        dW = W + self.C * self.X.T @ G / n
        # slip: dW = self.C * W + self.X.T @ G / n
        # slip: dW = (W + self.C * self.X.T @ G) / n
        db = self.C * G.mean(axis=0)
        # slip: db = b + self.C * G.mean(axis=0)
        return dW, db


def check():
    rng = np.random.default_rng(29)
    modelo = MaquinaSoporte(rng.normal(size=(7, 3)), rng.integers(0, 4, 7), 2.5)
    return gv.check(
        modelo.costo, rng.normal(0, 0.5, (3, 4)), rng.normal(0, 0.5, 4), grad=modelo.gradiente
    )
