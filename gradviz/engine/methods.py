"""The operations, as methods of a Tensor."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gradviz import ops
from gradviz.engine.handle import Handle, entry_point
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

    add = _method(ops.arithmetic.add)
    sub = _method(ops.arithmetic.sub)
    mul = _method(ops.arithmetic.mul)
    div = _method(ops.arithmetic.div)
    pow = _method(ops.arithmetic.pow)
    neg = _method(ops.arithmetic.neg)
    square = _method(ops.arithmetic.square)
    sqrt = _method(ops.arithmetic.sqrt)
    cbrt = _method(ops.arithmetic.cbrt)
    reciprocal = _method(ops.arithmetic.reciprocal)
    exp = _method(ops.elementary.exp)
    exp2 = _method(ops.elementary.exp2)
    expm1 = _method(ops.elementary.expm1)
    log = _method(ops.elementary.log)
    log2 = _method(ops.elementary.log2)
    log10 = _method(ops.elementary.log10)
    log1p = _method(ops.elementary.log1p)
    sinh = _method(ops.elementary.sinh)
    cosh = _method(ops.elementary.cosh)
    tanh = _method(ops.elementary.tanh)
    arcsinh = _method(ops.elementary.arcsinh)
    arccosh = _method(ops.elementary.arccosh)
    arctanh = _method(ops.elementary.arctanh)
    sin = _method(ops.geometry.sin)
    cos = _method(ops.geometry.cos)
    tan = _method(ops.geometry.tan)
    arcsin = _method(ops.geometry.arcsin)
    arccos = _method(ops.geometry.arccos)
    arctan = _method(ops.geometry.arctan)
    arctan2 = _method(ops.geometry.arctan2)
    hypot = _method(ops.geometry.hypot)
    erf = _method(ops.special.erf)
    relu = _method(ops.activations.relu)
    leaky_relu = _method(ops.activations.leaky_relu)
    gelu = _method(ops.activations.gelu)
    sigmoid = _method(ops.activations.sigmoid)
    softplus = _method(ops.activations.softplus)
    abs = _method(ops.piecewise.abs)
    sign = _method(ops.piecewise.sign)
    floor = _method(ops.piecewise.floor)
    ceil = _method(ops.piecewise.ceil)
    round = _method(ops.piecewise.round)
    floor_divide = _method(ops.piecewise.floor_divide)
    mod = _method(ops.piecewise.mod)
    maximum = _method(ops.piecewise.maximum)
    minimum = _method(ops.piecewise.minimum)
    clip = _method(ops.piecewise.clip)
    isnan = _method(ops.logic.isnan)
    isinf = _method(ops.logic.isinf)
    isfinite = _method(ops.logic.isfinite)
    astype = _method(ops.identity.astype)
    copy = _method(ops.identity.copy)

    sum = _method(ops.reductions.sum)
    mean = _method(ops.reductions.mean)
    max = _method(ops.reductions.max)
    min = _method(ops.reductions.min)
    var = _method(ops.statistics.var)
    std = _method(ops.statistics.std)
    average = _method(ops.statistics.average)
    prod = _method(ops.cumulative.prod)
    cumsum = _method(ops.cumulative.cumsum)
    cumprod = _method(ops.cumulative.cumprod)
    diff = _method(ops.cumulative.diff)
    logaddexp = _method(ops.softmax.logaddexp)
    logsumexp = _method(ops.softmax.logsumexp)
    softmax = _method(ops.softmax.softmax)
    log_softmax = _method(ops.softmax.log_softmax)
    any = _method(ops.searching.any)
    all = _method(ops.searching.all)
    argmax = _method(ops.searching.argmax)
    argmin = _method(ops.searching.argmin)
    argsort = _method(ops.searching.argsort)

    sum_to = _method(ops.shapes.sum_to)
    broadcast_to = _method(ops.shapes.broadcast_to)
    matrix_transpose = _method(ops.shapes.matrix_transpose)
    ravel = _method(ops.shapes.ravel)
    flatten = _method(ops.shapes.flatten)
    squeeze = _method(ops.shapes.squeeze)
    expand_dims = _method(ops.shapes.expand_dims)
    swapaxes = _method(ops.shapes.swapaxes)
    moveaxis = _method(ops.shapes.moveaxis)
    take = _method(ops.indexing.take)
    take_along_axis = _method(ops.indexing.take_along_axis)
    split = _method(ops.joining.split)
    tile = _method(ops.rearranging.tile)
    repeat = _method(ops.rearranging.repeat)
    flip = _method(ops.rearranging.flip)
    roll = _method(ops.rearranging.roll)
    pad = _method(ops.rearranging.pad)
    diag = _method(ops.diagonals.diag)
    diagonal = _method(ops.diagonals.diagonal)
    triu = _method(ops.diagonals.triu)
    tril = _method(ops.diagonals.tril)
    trace = _method(ops.diagonals.trace)

    matmul = _method(ops.products.matmul)
    dot = _method(ops.products.dot)
    inner = _method(ops.products.inner)
    outer = _method(ops.products.outer)
    tensordot = _method(ops.products.tensordot)
    norm = _method(ops.norms.norm)
    inv = _method(ops.linalg.inv)
    det = _method(ops.linalg.det)
    slogdet = _method(ops.linalg.slogdet)
    cholesky = _method(ops.linalg.cholesky)

    T = property(_method(ops.shapes.transpose))
    mT = property(_method(ops.shapes.matrix_transpose))

    @entry_point
    def reshape(self, *shape: Any, order: str = "C") -> Any:
        """The same entries in a new shape. One size may be -1.

        >>> gv.zeros(6).reshape(2, -1).shape
        (2, 3)
        """
        return ops.shapes.reshape(self, shape, order)

    @entry_point
    def transpose(self, *axes: Any) -> Any:
        """Reverse the axes, or put them in the given order.

        >>> gv.zeros(2, 3, 4).transpose(2, 0, 1).shape
        (4, 2, 3)
        """
        return ops.shapes.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    @entry_point
    def concat(self, *others: Any, axis: int | None = 0) -> Any:
        """Join with other arrays along an axis that exists.

        >>> gv.zeros(2).concat(gv.ones(1)).tolist()
        [0.0, 0.0, 1.0]
        """
        return ops.joining.concat([self, *others], axis)

    @entry_point
    def stack(self, *others: Any, axis: int = 0) -> Any:
        """Join with other arrays along a new axis.

        >>> gv.zeros(3).stack(gv.ones(3)).shape
        (2, 3)
        """
        return ops.joining.stack([self, *others], axis)

    def sort(self: Any, axis: int = -1, kind: str | None = None) -> None:
        """Sort in place, as an array does. For a sorted copy, use `np.sort(t)`.

        >>> t = gv.Tensor([2.0, 1.0])
        >>> t.sort()
        >>> t.tolist()
        [1.0, 2.0]
        """
        self[...] = ops.ordering.sort(self, axis, kind)

    def fill(self: Any, value: Any) -> None:
        """Set every entry, as `t[...] = value` does.

        >>> t = gv.zeros(2)
        >>> t.fill(3)
        >>> t.tolist()
        [3.0, 3.0]
        """
        self[...] = value

    def nonzero(self: Any) -> Any:
        """The positions of the entries that are not 0, as one NumPy array for each axis.

        >>> gv.param([0.0, 2.0]).nonzero()
        (array([1]),)
        """
        return np.nonzero(self)
