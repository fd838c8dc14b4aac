"""The functions that every engine differentiates, each with its gradient written by hand."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Workload(NamedTuple):
    title: str
    loss: Callable[[Any], Callable[..., Any]]  # given a NumPy-like module: f(params, *data)
    by_hand: Callable[..., Any]  # (params, *data) -> (value, gradients)
    params: list[Any]
    data: tuple[Any, ...] = ()


def chain(xp: Any) -> Callable[..., Any]:
    def f(params: list[Any]) -> Any:
        y = x = params[0]
        for _ in range(100):
            y = y * y * 0.25 + x * 0.5
        return y

    return f


def chain_by_hand(params: list[float]) -> tuple[float, list[float]]:
    y = x = params[0]
    dy = 1.0
    for _ in range(100):
        y, dy = y * y * 0.25 + x * 0.5, y * dy * 0.5 + 0.5
    return y, [dy]


def network(xp: Any) -> Callable[..., Any]:
    def f(params: list[Any], X: Any, Y: Any) -> Any:
        W1, b1, W2, b2, W3, b3 = params
        h1 = xp.tanh(X @ W1 + b1)
        h2 = xp.tanh(h1 @ W2 + b2)
        error = h2 @ W3 + b3 - Y
        return xp.mean(error**2)

    return f


def network_by_hand(params: list[Any], X: Any, Y: Any) -> tuple[float, list[Any]]:
    W1, b1, W2, b2, W3, b3 = params
    h1 = np.tanh(X @ W1 + b1)
    h2 = np.tanh(h1 @ W2 + b2)
    error = h2 @ W3 + b3 - Y
    d3 = error * (2 / error.size)
    d2 = (d3 @ W3.T) * (1 - h2 * h2)
    d1 = (d2 @ W2.T) * (1 - h1 * h1)
    return (error**2).mean(), [X.T @ d1, d1.sum(0), h1.T @ d2, d2.sum(0), h2.T @ d3, d3.sum(0)]


def _network(sizes: tuple[int, ...], batch: int) -> Workload:
    rng = np.random.default_rng(0)
    params = []
    for rows, columns in itertools.pairwise(sizes):
        params += [rng.normal(0, rows**-0.5, (rows, columns)), rng.normal(0, 0.1, columns)]
    data = rng.normal(size=(batch, sizes[0])), rng.normal(size=(batch, sizes[-1]))
    title = f"tanh network {'-'.join(map(str, sizes))}, batch {batch}"
    return Workload(title, network, network_by_hand, params, data)


WORKLOADS = {
    "A": Workload("`y = y*y*0.25 + x*0.5`, 100 times", chain, chain_by_hand, [0.7]),
    "B": _network((2, 16, 16, 1), 32),
    "C": _network((784, 256, 256, 10), 128),
}
