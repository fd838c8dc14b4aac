"""Zwei Schichten mit Leaky ReLU und invertiertem Dropout."""

import numpy as np

import gradviz as gv

BEHALTEN = 0.7
STEIGUNG = 0.1


def vorwaerts(x, W1, b1, W2):
    z = x @ W1 + b1
    a = np.where(z > 0, z, STEIGUNG * z)
    maske = np.random.rand(*a.shape) < BEHALTEN
    a_drop = a * maske / BEHALTEN
    return a_drop @ W2, (x, W1, W2, z, a, maske, a_drop)


def rueckwaerts(fehler, cache):
    x, W1, W2, z, a, maske, a_drop = cache
    dW2 = a_drop.T @ fehler
    # slip: dW2 = a.T @ fehler
    da = fehler @ W2.T
    assert da.shape == a.shape
    da = da * maske / BEHALTEN
    # slip: da = da * maske
    # slip: da = da * maske / (1 - BEHALTEN)
    dz = np.where(z > 0, da, STEIGUNG * da)
    # slip: dz = np.where(z > 0, da, STEIGUNG)
    dW1 = x.T @ dz
    db1 = dz.sum(axis=0)
    # slip: db1 = da.sum(axis=0)
    return dz @ W1.T, dW1, db1, dW2


def check():
    np.random.seed(34)
    werte = [np.random.randn(*form) for form in [(5, 3), (3, 6), (6,), (6, 2)]]
    return gv.check_layer(vorwaerts, rueckwaerts, *werte)
