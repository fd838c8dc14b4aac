"""Exponentials, logarithms, and the circular and hyperbolic functions."""

import numpy as np

from gradviz.ops.op import Array, Op, elementwise

exp = elementwise(
    "exp",
    np.exp,
    lambda g, out, x: g * out,
    meaning=lambda sp, x: sp.exp(x),
    latex="e^{{{0}}}",
    doc="e ** x.",
)
log = elementwise(
    "log",
    np.log,
    lambda g, out, x: g / x,
    meaning=lambda sp, x: sp.log(x),
    doc="The natural logarithm.",
)
sin = elementwise(
    "sin",
    np.sin,
    lambda g, out, x: g * np.cos(x),
    meaning=lambda sp, x: sp.sin(x),
    doc="The sine.",
)
cos = elementwise(
    "cos",
    np.cos,
    lambda g, out, x: g * -np.sin(x),
    meaning=lambda sp, x: sp.cos(x),
    doc="The cosine.",
)
tanh = elementwise(
    "tanh",
    np.tanh,
    lambda g, out, x: g * sech2(x),
    meaning=lambda sp, x: sp.tanh(x),
    doc="The hyperbolic tangent.",
)


def _sech2(x: Array) -> Array:
    with np.errstate(over="ignore"):
        return 1 / np.cosh(x) ** 2


# This is 1 - tanh(x)**2, which as written would round to 0 from about x = 19.
sech2: Op = elementwise(
    "sech2",
    _sech2,
    lambda g, out, x: g * (-2 * np.tanh(x) * out),
    meaning=lambda sp, x: 1 / sp.cosh(x) ** 2,
    symbol="sech²",
    text="1 - tanh({0}) ** 2",
    latex=r"1 - \tanh^{{2}}\left({0}\right)",
)
