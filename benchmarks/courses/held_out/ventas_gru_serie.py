"""GRU sobre una serie de ventas, con error cuadratico al final."""

import numpy as np

import gradviz as gv

azar = np.random.default_rng(17)
serie = azar.normal(size=(4, 2, 3))
objetivo = azar.normal(size=(3,))


def sigmoide(a):
    return 1 / (1 + np.exp(-a))


def perdida(Wu, Wr, Wc, v):
    h, memoria = np.zeros((3, 3)), []
    for x in serie:
        entrada = np.vstack([h, x])
        u, r = sigmoide(Wu @ entrada), sigmoide(Wr @ entrada)
        filtrada = np.vstack([r * h, x])
        c = np.tanh(Wc @ filtrada)
        memoria.append((h, entrada, filtrada, u, r, c))
        h = u * c + (1 - u) * h
    error = v @ h - objetivo
    return 0.5 * np.sum(error**2), (memoria, h, error)


def gradientes(Wu, Wr, Wc, v, cache):
    memoria, h, error = cache
    dWu, dWr, dWc = np.zeros_like(Wu), np.zeros_like(Wr), np.zeros_like(Wc)
    dv = h @ error
    dh = np.outer(v, error)
    # slip: dh = np.outer(error, v)
    for previo, entrada, filtrada, u, r, c in memoria[::-1]:
        dc = dh * u * (1 - c**2)
        du = dh * (c - previo) * u * (1 - u)
        # slip: du = dh * (c - h) * u * (1 - u)
        drh = (Wc.T @ dc)[:3]
        # slip: drh = (Wc.T @ dc)[-3:]
        dr = drh * previo * r * (1 - r)
        dWc += dc @ filtrada.T
        # slip: dWc += dc @ entrada.T
        dWu += du @ entrada.T
        dWr += dr @ entrada.T
        dh = dh * (1 - u) + drh * r + (Wu.T @ du + Wr.T @ dr)[:3]
        # slip: dh = dh * (1 - u) + drh + (Wu.T @ du + Wr.T @ dr)[:3]
    return dWu, dWr, dWc, dv


def check():
    gen = np.random.default_rng(18)
    Wu, Wr, Wc = 0.7 * gen.normal(size=(3, 3, 5))
    return gv.check(perdida, Wu, Wr, Wc, gen.normal(size=3), grad=gradientes)
