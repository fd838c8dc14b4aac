"""Comparisons and logic, which have no gradient, and `where`, which chooses by them."""

from typing import Any

import numpy as np

from gradviz.base.errors import ArgumentError
from gradviz.ops.op import Array, Op, elementwise, implements
from gradviz.ops.operands import as_operand


def _test(ufunc: np.ufunc, symbol: str, latex: str, relation: str) -> Op:
    return elementwise(
        ufunc.__name__,
        ufunc,
        role="constant",
        symbol=symbol,
        text=f"{{0}} {symbol} {{1}}",
        latex=f"{{0}} {latex} {{1}}",
        meaning=lambda sp, x, y: getattr(sp, relation)(x, y),
    )


less = _test(np.less, "<", "<", "Lt")
less_equal = _test(np.less_equal, "<=", r"\le", "Le")
greater = _test(np.greater, ">", ">", "Gt")
greater_equal = _test(np.greater_equal, ">=", r"\ge", "Ge")
equal = _test(np.equal, "==", "=", "Eq")
not_equal = _test(np.not_equal, "!=", r"\ne", "Ne")
bitwise_and = _test(np.bitwise_and, "&", r"\land", "And")
bitwise_or = _test(np.bitwise_or, "|", r"\lor", "Or")
bitwise_xor = _test(np.bitwise_xor, "^", r"\oplus", "Xor")
invert = elementwise(
    "invert",
    np.invert,
    role="constant",
    symbol="~",
    text="~{0}",
    latex=r"\lnot {0}",
    meaning=lambda sp, x: sp.Not(x),
)

where_op: Op = elementwise(
    "where",
    np.where,
    None,
    lambda g, out, condition, x, y: where_op(condition, g, 0),
    lambda g, out, condition, x, y: where_op(condition, 0, g),
    meaning=lambda sp, condition, x, y: sp.Piecewise((x, condition), (y, True)),
)


@implements(np.where)
def where(condition: Array, x: Array = None, y: Array = None) -> Any:
    """Take from `x` where the condition holds and from `y` elsewhere.

    >>> x = gv.param([1.0, 4.0])
    >>> gv.grad(gv.where(x > 2, x * x, 0).sum(), x).tolist()
    [0.0, 8.0]
    """
    condition = as_operand(condition)
    if x is None and y is None:
        return np.nonzero(np.asarray(condition != 0))
    if x is None or y is None:
        raise ArgumentError("where needs both choices: where(condition, x, y).")
    return where_op(condition, as_operand(x), as_operand(y))


def _one_where(x: Array, unsafe: Array) -> Array:
    return np.where(unsafe, 1, x)


# Rules put this before a division or a logarithm whose result is then multiplied by zero.
one_where: Op = elementwise(
    "one_where",
    _one_where,
    lambda g, out, x, unsafe: where_op(unsafe, 0, g),
    role="guard",
    meaning=lambda sp, x, unsafe: sp.Piecewise((1, unsafe), (x, True)),
)
