"""Operations that reduce axes away."""

import math
from typing import Any

import numpy as np

from gradviz.ops.identity import astype, astype_op
from gradviz.ops.logic import where_op
from gradviz.ops.op import Array, Op, declare, implements
from gradviz.ops.operands import Axis, as_array, as_axes
from gradviz.ops.shapes import broadcast_to_op, reshape_op

Axes = tuple[int, ...]


def restore_axes(reduced: Array, x: Array, axis: Axes) -> Array:
    """Give a reduced value its axes back, with size 1, so that it broadcasts against `x`."""
    shape = tuple(1 if k in axis else size for k, size in enumerate(x.shape))
    return reduced if reduced.shape in (shape, ()) else reshape_op(reduced, shape=shape)


def spread(reduced: Array, x: Array, axis: Axes) -> Array:
    return broadcast_to_op(restore_axes(reduced, x, axis), shape=x.shape)


def count(x: Array, axis: Axes) -> int:
    return math.prod(x.shape[k] for k in axis)


def reduce(op: Op, a: Array, axis: Axis, keepdims: bool, dtype: Any = None, **args: Any) -> Array:
    a = as_array(a) if dtype is None else astype(a, dtype)
    if a.ndim == 0 and axis in (0, -1):  # NumPy lets these through
        axis = None
    return op(a, axis=as_axes(axis, a.ndim), keepdims=bool(keepdims), **args)


def each_group(function: Any, x: Array, axis: Axes, keepdims: bool) -> Array:
    """Apply `function(*entries)` to each group of an object array that a reduction gathers."""
    kept = [k for k in range(x.ndim) if k not in axis]
    shape = [x.shape[k] for k in kept]
    groups = x.transpose(*kept, *axis).reshape(math.prod(shape), count(x, axis))
    out = np.array([function(*group) for group in groups], dtype=object).reshape(shape)
    return np.expand_dims(out, axis) if keepdims else out


sum_op = declare(
    "sum",
    np.add.reduce,
    lambda g, out, x, axis, keepdims: spread(g, x, axis),
    kind="linear",
)
mean_op = declare(
    "mean",
    np.mean,
    lambda g, out, x, axis, keepdims: spread(g / count(x, axis), x, axis),
    kind="linear",
)


def _var_slope(x: Array, axis: Axes, ddof: float) -> Array:
    freedom = count(x, axis) - ddof
    return (x - mean_op(x, axis=axis, keepdims=True)) * (2 / freedom if freedom > 0 else math.nan)


def _var_meaning(sp: Any, x: Array, axis: Axes, keepdims: bool, ddof: float) -> Array:
    def variance(*entries: Any) -> Any:
        centre = sp.Add(*entries) / len(entries)
        return sp.Add(*((e - centre) ** 2 for e in entries)) / sp.Rational(len(entries) - ddof)

    return each_group(variance, x, axis, keepdims)


var_op = declare(
    "var",
    np.var,
    lambda g, out, x, axis, keepdims, ddof: restore_axes(g, x, axis) * _var_slope(x, axis, ddof),
    jvp=lambda t, out, x, axis, keepdims, ddof: sum_op(
        t[0] * _var_slope(x, axis, ddof), axis=axis, keepdims=keepdims
    ),
    meaning=_var_meaning,
)


def _share_among_winners(g: Array, out: Array, x: Array, axis: Axes) -> Array:
    """Entries that tie for the maximum or minimum share `g` equally. A NaN wins, as in NumPy."""
    wins = (x == restore_axes(out, x, axis)) | (x != x)
    winners = sum_op(astype_op(wins, dtype=x.dtype.name), axis=axis, keepdims=True)
    return where_op(wins, g / winners, 0)


def _extreme(name: str, forward: Any, meaning: str) -> Op:
    return declare(
        name,
        forward,
        lambda g, out, x, axis, keepdims: _share_among_winners(
            restore_axes(g, x, axis), out, x, axis
        ),
        jvp=lambda t, out, x, axis, keepdims: sum_op(
            _share_among_winners(t[0], out, x, axis), axis=axis, keepdims=keepdims
        ),
        meaning=lambda sp, x, axis, keepdims: each_group(getattr(sp, meaning), x, axis, keepdims),
    )


max_op = _extreme("max", np.maximum.reduce, "Max")
min_op = _extreme("min", np.minimum.reduce, "Min")


@implements(np.sum)
def sum(a: Array, axis: Axis = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """Add up along some axes, or all.

    >>> gv.sum(gv.param([[1.0, 2.0], [3.0, 4.0]]), axis=0).tolist()
    [4.0, 6.0]
    """
    return reduce(sum_op, a, axis, keepdims, dtype)


@implements(np.mean)
def mean(a: Array, axis: Axis = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The average along some axes, or all.

    >>> gv.mean(gv.param([1.0, 2.0])).item()
    1.5
    """
    return reduce(mean_op, a, axis, keepdims, dtype)


@implements(np.var)
def var(
    a: Array, axis: Axis = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
) -> Array:
    """The variance. As in NumPy it divides by n - ddof, and ddof is 0 unless given.

    >>> gv.var(gv.param([1.0, 3.0])).item()
    1.0
    """
    ddof = int(ddof) if ddof == int(ddof) else float(ddof)
    return reduce(var_op, a, axis, keepdims, dtype, ddof=ddof)


@implements(np.max, np.amax)
def max(a: Array, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The largest entry. Ties share the gradient equally.

    >>> x = gv.param([3.0, 1.0, 3.0])
    >>> gv.grad(gv.max(x), x).tolist()
    [0.5, 0.0, 0.5]
    """
    return reduce(max_op, a, axis, keepdims)


@implements(np.min, np.amin)
def min(a: Array, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """The smallest entry. Ties share the gradient equally.

    >>> gv.min(gv.param([3.0, 1.0])).item()
    1.0
    """
    return reduce(min_op, a, axis, keepdims)
