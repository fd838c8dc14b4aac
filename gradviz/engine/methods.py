"""The operations, as methods of a Tensor."""

from collections.abc import Callable
from typing import Any

from gradviz.engine.handle import Handle, entry_point
from gradviz.ops import (
    activations,
    arithmetic,
    elementary,
    identity,
    indexing,
    joining,
    piecewise,
    products,
    reductions,
    shapes,
)
from gradviz.ops.op import Op


def documented(function: Callable[..., Any]) -> Callable[..., Any]:
    """An Op as a function with a name and a docstring. Other functions have theirs already."""
    if not isinstance(function, Op):
        return function
    op = function

    def unary(x: Any, /) -> Any:
        return op(x)

    def binary(x: Any, y: Any, /) -> Any:
        return op(x, y)

    call: Callable[..., Any] = binary if len(op.rules) == 2 else unary
    call.__name__ = call.__qualname__ = op.name
    call.__doc__ = op.doc
    if ">>>" not in op.doc:
        call.__doc__ += (
            "\n\n>>> x = gv.param(0.5)"
            f"\n>>> y = gv.{op.name}({'x, 2.0' if call is binary else 'x'})"
            "\n>>> slope = gv.grad(y, x)\n"
        )
    return call


def _method(function: Callable[..., Any]) -> Any:
    return entry_point(documented(function))


class Methods(Handle):
    __slots__ = ()

    add = _method(arithmetic.add)
    sub = _method(arithmetic.sub)
    mul = _method(arithmetic.mul)
    div = _method(arithmetic.div)
    neg = _method(arithmetic.neg)
    pow = _method(arithmetic.pow)
    square = _method(arithmetic.square)
    sqrt = _method(arithmetic.sqrt)
    exp = _method(elementary.exp)
    log = _method(elementary.log)
    sin = _method(elementary.sin)
    cos = _method(elementary.cos)
    tanh = _method(elementary.tanh)
    relu = _method(activations.relu)
    sigmoid = _method(activations.sigmoid)
    clip = _method(piecewise.clip)
    astype = _method(identity.astype)
    copy = _method(identity.copy)

    sum = _method(reductions.sum)
    mean = _method(reductions.mean)
    var = _method(reductions.var)
    max = _method(reductions.max)
    min = _method(reductions.min)

    sum_to = _method(shapes.sum_to)
    broadcast_to = _method(shapes.broadcast_to)
    matrix_transpose = _method(shapes.matrix_transpose)
    take = _method(indexing.take)
    split = _method(joining.split)
    matmul = _method(products.matmul)

    T = property(_method(shapes.transpose))
    mT = property(_method(shapes.matrix_transpose))

    @entry_point
    def reshape(self, *shape: Any, order: str = "C") -> Any:
        """The same entries in a new shape. One size may be -1.

        >>> gv.zeros(6).reshape(2, -1).shape
        (2, 3)
        """
        return shapes.reshape(self, shape, order)

    @entry_point
    def transpose(self, *axes: Any) -> Any:
        """Reverse the axes, or put them in the given order.

        >>> gv.zeros(2, 3, 4).transpose(2, 0, 1).shape
        (4, 2, 3)
        """
        return shapes.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    @entry_point
    def concat(self, *others: Any, axis: int | None = 0) -> Any:
        """Join with other arrays along an axis that exists.

        >>> gv.zeros(2).concat(gv.ones(1)).tolist()
        [0.0, 0.0, 1.0]
        """
        return joining.concat([self, *others], axis)

    @entry_point
    def stack(self, *others: Any, axis: int = 0) -> Any:
        """Join with other arrays along a new axis.

        >>> gv.zeros(3).stack(gv.ones(3)).shape
        (2, 3)
        """
        return joining.stack([self, *others], axis)
