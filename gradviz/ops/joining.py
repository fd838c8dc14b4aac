"""Joining arrays and cutting them apart."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from gradviz.base.errors import ArgumentError, ShapeError
from gradviz.ops.indexing import getitem_op
from gradviz.ops.op import Array, declare, implements
from gradviz.ops.operands import as_array, as_axis, as_integer, as_shape
from gradviz.ops.shapes import reshape


def along(x: Array, axis: int, part: int | slice) -> Array:
    """`x[:, :, part]`, with `part` at the given axis."""
    return getitem_op(x, key=(*[slice(None)] * axis, part))


def _concat(*parts: Array, axis: int) -> Array:
    return np.concatenate(parts, axis)


def _concat_rule(g: Array, out: Array, *parts: Array, axis: int) -> list[Array]:
    edges = accumulate((part.shape[axis] for part in parts), initial=0)
    return [along(g, axis, slice(start, stop)) for start, stop in pairwise(edges)]


def _stack(*parts: Array, axis: int) -> Array:
    return np.stack(parts, axis)


concat_op = declare("concat", _concat, joint_rule=_concat_rule, kind="linear")
stack_op = declare(
    "stack",
    _stack,
    joint_rule=lambda g, out, *parts, axis: [along(g, axis, k) for k in range(len(parts))],
    kind="linear",
)


def as_parts(arrays: Iterable[Array]) -> list[Array]:
    if not np.iterable(arrays):
        raise ArgumentError("Give the arrays to join as one list: stack([a, b]).")
    parts = [as_array(part) for part in arrays]
    if not parts:
        raise ShapeError("There is nothing to join. Give at least one array.")
    return parts


@implements(np.concatenate)
def concat(arrays: Iterable[Array], axis: int | None = 0) -> Array:
    """Join along an axis that exists.

    >>> gv.concat([gv.param([1.0, 2.0]), [3.0]]).tolist()
    [1.0, 2.0, 3.0]
    """
    parts = as_parts(arrays)
    if axis is None:
        parts, axis = [reshape(part, -1) for part in parts], 0
    if parts[0].ndim == 0:
        raise ShapeError("Scalars have no axis to join along. Use stack.")
    return concat_op(*parts, axis=as_axis(axis, parts[0].ndim))


@implements(np.stack)
def stack(arrays: Iterable[Array], axis: int = 0) -> Array:
    """Join along a new axis.

    >>> gv.stack([gv.param(1.0), gv.param(2.0)]).tolist()
    [1.0, 2.0]
    """
    parts = as_parts(arrays)
    return stack_op(*parts, axis=as_axis(axis, parts[0].ndim + 1))


@implements(np.split)
def split(
    ary: Array,
    indices_or_sections: Any = None,
    axis: int = 0,
    *,
    sizes: Sequence[int] | None = None,
) -> list[Array]:
    """Cut into a number of equal parts, at the given indices, or into parts of given `sizes`.

    >>> [part.tolist() for part in gv.split(gv.param([1.0, 2.0, 3.0]), sizes=[1, 2])]
    [[1.0], [2.0, 3.0]]
    """
    ary = as_array(ary)
    axis = as_axis(axis, ary.ndim)
    length = ary.shape[axis]
    if (sizes is None) == (indices_or_sections is None):
        raise ArgumentError("Give split either a count or indices, or sizes=, but not both.")
    if sizes is not None:
        sizes = as_shape(sizes)
        if sum(sizes) != length or min(sizes, default=0) < 0:
            raise ShapeError(
                f"The sizes {list(sizes)} do not cover axis {axis} of the shape {ary.shape}. "
                f"Give sizes that add up to {length}."
            )
        edges = list(accumulate(sizes, initial=0))
    elif np.iterable(indices_or_sections):
        edges = [0, *as_shape(indices_or_sections), length]
    else:
        parts = as_integer(indices_or_sections, "The number of parts")
        if parts < 1 or length % parts:
            raise ShapeError(
                f"Axis {axis} of the shape {ary.shape} does not split into {parts} equal parts. "
                "Give the indices to cut at, or sizes=."
            )
        edges = [k * length // parts for k in range(parts + 1)]
    return [along(ary, axis, slice(start, stop)) for start, stop in pairwise(edges)]
