"""Small generated data sets. Each returns `X, y`, with one row for each sample."""

from typing import Any

import numpy as np

from gradviz.engine.leaves import generator
from gradviz.nn.settings import number, whole

Data = tuple[np.ndarray[Any, Any], np.ndarray[Any, Any]]


def _curves(n: int, classes: int, rng: np.random.Generator) -> Data:
    """For each sample, in a shuffled order: how far along its curve it is, and its class."""
    order = rng.permutation(whole(n, "n"))
    return (order // classes + 0.5) / -(-n // classes), order % classes


def spiral(n: int = 300, *, classes: int = 3, noise: float = 0.2, rng: Any = None) -> Data:
    """Points (n, 2) on the arms of a spiral, and each one's arm. `noise` blurs the angle.

    >>> X, y = gv.nn.spiral(300, rng=0)
    >>> X.shape, np.bincount(y).tolist()
    ((300, 2), [100, 100, 100])
    """
    rng = generator(rng)
    radius, y = _curves(n, whole(classes, "classes", 2), rng)
    angle = 2 * np.pi * y / classes + 5 * radius + rng.normal(0, number(noise, "noise"), n)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), y


def moons(n: int = 200, *, noise: float = 0.1, rng: Any = None) -> Data:
    """Points (n, 2) on two interlocking half circles, and each one's label, 0 or 1.

    >>> X, y = gv.nn.moons(200, rng=0)
    >>> X.shape, np.bincount(y).tolist()
    ((200, 2), [100, 100])
    """
    rng = generator(rng)
    along, y = _curves(n, 2, rng)
    upper = np.column_stack([np.cos(np.pi * along), np.sin(np.pi * along)])
    X = np.where(y[:, None] == 0, upper, np.array([1, 0.5]) - upper)
    return X + rng.normal(0, number(noise, "noise"), X.shape), y


def noisy_sine(n: int = 100, *, periods: float = 1, noise: float = 0.1, rng: Any = None) -> Data:
    """Evenly spaced x from 0 over some periods, and sin(x) plus normal noise. Both are (n, 1).

    >>> x, y = gv.nn.noisy_sine(5, noise=0)
    >>> y[:3].round(3).tolist()
    [[0.0], [1.0], [0.0]]
    """
    x = np.linspace(0, 2 * np.pi * number(periods, "periods"), whole(n, "n"))[:, None]
    return x, np.sin(x) + generator(rng).normal(0, number(noise, "noise"), x.shape)
