"""The nonlinearities of neural networks."""

import numpy as np

from gradviz.ops.logic import where_op
from gradviz.ops.op import Array, Op, elementwise


def _relu(x: Array) -> Array:
    return np.maximum(x, 0)


relu = elementwise(
    "relu",
    _relu,
    lambda g, out, x: where_op(x <= 0, 0, g),
    meaning=lambda sp, x: sp.Max(x, 0),
    doc="max(x, 0). The gradient at 0 is 0.",
)


def _sigmoid(x: Array) -> Array:
    small = np.exp(-np.abs(x * 1.0))  # at most 1, so it cannot overflow
    return np.where(x >= 0, 1, small) / (1 + small)


sigmoid: Op = elementwise(
    "sigmoid",
    _sigmoid,
    lambda g, out, x: g * (out * sigmoid(-x)),  # 1 - out would round to 0 for a large x
    meaning=lambda sp, x: 1 / (1 + sp.exp(-x)),
    latex=r"\sigma\left({0}\right)",
    doc="1 / (1 + exp(-x)), stable at any size.",
)
