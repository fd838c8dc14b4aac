"""Operations that move entries about or repeat them."""

import math
from typing import Any

import numpy as np

from gradviz.base.errors import ShapeError
from gradviz.ops.op import Array, Op, declare, implements
from gradviz.ops.operands import Axis, Shape, as_array, as_axes, as_shape, shape_of

reshape_op: Op = declare(
    "reshape",
    np.reshape,
    lambda g, out, x, shape: reshape_op(g, shape=x.shape),
    kind="linear",
    is_view=True,
    text="{0}.reshape({shape})",
)
transpose_op: Op = declare(
    "transpose",
    np.transpose,
    lambda g, out, x, axes: transpose_op(g, axes=tuple(map(axes.index, range(len(axes))))),
    kind="linear",
    is_view=True,
    text="{0}.transpose({axes})",
)
broadcast_to_op: Op = declare(
    "broadcast_to",
    np.broadcast_to,
    lambda g, out, x, shape: sum_to_op(g, shape=shape_of(x)),
    kind="linear",
    is_view=True,
)


def _sum_to(x: Array, shape: Shape) -> Array:
    extra = x.ndim - len(shape)
    stretched = [extra + k for k, size in enumerate(shape) if size == 1]
    return np.add.reduce(x, axis=(*range(extra), *stretched), keepdims=True).reshape(shape)


sum_to_op: Op = declare(
    "sum_to",
    _sum_to,
    lambda g, out, x, shape: broadcast_to_op(g, shape=x.shape),
    kind="linear",
)


@implements(np.reshape)
def reshape(a: Array, shape: Any, order: str = "C") -> Array:
    """The same entries in a new shape. One size may be -1.

    >>> gv.reshape(gv.param([1.0, 2.0, 3.0, 4.0]), (2, -1)).shape
    (2, 2)
    """
    a, shape = as_array(a), as_shape(shape)
    if order == "F":
        return transpose(reshape(transpose(a), shape[::-1]))
    if order != "C":
        raise ShapeError(f"order={order!r} depends on the layout in memory. Use 'C' or 'F'.")
    known = math.prod(size for size in shape if size != -1)
    if shape.count(-1) == 1 and known > 0 and a.size % known == 0:
        shape = tuple(a.size // known if size == -1 else size for size in shape)
    return reshape_op(a, shape=shape)


@implements(np.transpose)
def transpose(a: Array, axes: Axis = None) -> Array:
    """Reverse the axes, or put them in the given order.

    >>> gv.transpose(gv.zeros(2, 3, 4), (-1, 0, 1)).shape
    (4, 2, 3)
    """
    a = as_array(a)
    order = as_axes(axes, a.ndim)
    return transpose_op(a, axes=order[::-1] if axes is None else order)


@implements(np.matrix_transpose, np.linalg.matrix_transpose)
def matrix_transpose(x: Array) -> Array:
    """Swap the last two axes.

    >>> gv.matrix_transpose(gv.zeros(5, 2, 3)).shape
    (5, 3, 2)
    """
    x = as_array(x)
    if x.ndim < 2:
        raise ShapeError(
            f"matrix_transpose needs two axes or more, but the shape is {x.shape}. "
            "Make it a matrix first, with reshape(-1, 1)."
        )
    return transpose_op(x, axes=(*range(x.ndim - 2), x.ndim - 1, x.ndim - 2))


@implements(np.broadcast_to)
def broadcast_to(array: Array, shape: Any) -> Array:
    """Repeat along new axes and axes of size 1.

    >>> gv.broadcast_to(gv.param([1.0, 2.0]), (3, 2)).shape
    (3, 2)
    """
    return broadcast_to_op(as_array(array), shape=as_shape(shape))


def sum_to(x: Array, shape: Any) -> Array:
    """Sum down to `shape`: the reverse of broadcasting.

    >>> gv.sum_to(gv.ones(3, 2), (1, 2)).tolist()
    [[3.0, 3.0]]
    """
    x, shape = as_array(x), as_shape(shape)
    if not broadcasts_to(shape, x.shape):
        raise ShapeError(
            f"Cannot sum the shape {x.shape} down to {shape}. Give a shape that broadcasts "
            f"to {x.shape}: counting from the right, each size is the same or 1."
        )
    return sum_to_op(x, shape=shape)


def broadcasts_to(small: Shape, large: Shape) -> bool:
    pairs = zip(reversed(small), reversed(large), strict=False)
    return len(small) <= len(large) and all(size in (1, full) for size, full in pairs)
