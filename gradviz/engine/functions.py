"""The operations as `gv.` functions. They take anything array-like and return Tensors."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from gradviz.base.errors import ArgumentError
from gradviz.engine.custom import user_op
from gradviz.engine.handle import Handle, mark_result
from gradviz.engine.methods import documented
from gradviz.engine.tensor import Tensor, apply
from gradviz.ops import (
    activations,
    arithmetic,
    elementary,
    identity,
    indexing,
    joining,
    logic,
    piecewise,
    products,
    reductions,
    shapes,
)
from gradviz.ops.op import Rule
from gradviz.ops.operands import as_operand, holds_tensor


def _as_tensor(data: Any) -> Tensor:
    data = as_operand(data)
    return data if isinstance(data, Tensor) else Tensor(data)


def _public(function: Callable[..., Any], *, takes_list: bool = False) -> Callable[..., Any]:
    """Make the first array a Tensor if none is, so that the call is recorded."""
    function = documented(function)

    @functools.wraps(function, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        if args and not isinstance(args[0], Handle):
            k = int(isinstance(args[0], str) and len(args) > 1)  # einsum starts with its subscripts
            if takes_list and isinstance(args[0], (list, tuple)):
                args = ([_as_tensor(part) for part in args[0]], *args[1:])
            elif not takes_list and (holds_tensor(args[k]) or not holds_tensor(args)):
                args = (*args[:k], _as_tensor(args[k]), *args[k + 1 :])
        result = function(*args, **kwargs)
        if not isinstance(result, (Handle, list, tuple)):
            result = Tensor(result)
        mark_result(result, 1)
        return result

    return call


def defop(
    name: str,
    forward: Rule,
    *rules: Rule | None,
    jvp: Rule | Sequence[Rule | None] | None = None,
    symbolic: Callable[..., Any] | None = None,
) -> Callable[..., Tensor]:
    """Make an operation of your own.

    `forward(*inputs)` works on plain arrays. Each input has one `rule(g, out, *inputs)` that gives
    its share of the upstream gradient `g`, or None if nothing flows to it. Keywords in a call are
    passed to all of them. Rules written with NumPy give derivatives of every order.

    `jvp(t, out, *inputs)` gives the output's tangent; with several inputs `t` is a tuple, or give
    a list with one function for each. Without it, forward mode transposes the rules.
    `symbolic(*inputs)` is the function in SymPy, for `gv.check` and `gv.formula`.

    >>> cube = gv.defop("cube", lambda x: x**3, lambda g, out, x: g * 3 * x**2)
    >>> float(gv.grad(gv.grad(cube))(2.0))
    12.0
    """
    op = user_op(name, forward, rules, jvp, symbolic)

    def call(*inputs: Any, **args: Any) -> Tensor:
        if len(inputs) != len(rules):
            raise ArgumentError(
                f"{name} has {len(rules)} rule(s) but was given {len(inputs)} input(s). "
                "Give defop one rule, or None, for each input; pass settings by keyword."
            )
        if holds_tensor(list(args.values())):
            raise ArgumentError(
                f"A Tensor given to {name} by keyword would get no gradient. Pass it by position."
            )
        return apply(op, inputs, args)

    call.__name__ = call.__qualname__ = name
    return call


add = _public(arithmetic.add)
sub = _public(arithmetic.sub)
mul = _public(arithmetic.mul)
div = _public(arithmetic.div)
neg = _public(arithmetic.neg)
pow = _public(arithmetic.pow)
square = _public(arithmetic.square)
sqrt = _public(arithmetic.sqrt)
exp = _public(elementary.exp)
log = _public(elementary.log)
sin = _public(elementary.sin)
cos = _public(elementary.cos)
tanh = _public(elementary.tanh)
relu = _public(activations.relu)
sigmoid = _public(activations.sigmoid)
clip = _public(piecewise.clip)
where = _public(logic.where)
astype = _public(identity.astype)
copy = _public(identity.copy)

sum = _public(reductions.sum)
mean = _public(reductions.mean)
var = _public(reductions.var)
max = _public(reductions.max)
min = _public(reductions.min)

sum_to = _public(shapes.sum_to)
broadcast_to = _public(shapes.broadcast_to)
reshape = _public(shapes.reshape)
transpose = _public(shapes.transpose)
matrix_transpose = _public(shapes.matrix_transpose)
take = _public(indexing.take)
concat = _public(joining.concat, takes_list=True)
stack = _public(joining.stack, takes_list=True)
split = _public(joining.split)
matmul = _public(products.matmul)

__all__ = [
    "add",
    "astype",
    "broadcast_to",
    "clip",
    "concat",
    "copy",
    "cos",
    "defop",
    "div",
    "exp",
    "log",
    "matmul",
    "matrix_transpose",
    "max",
    "mean",
    "min",
    "mul",
    "neg",
    "pow",
    "relu",
    "reshape",
    "sigmoid",
    "sin",
    "split",
    "sqrt",
    "square",
    "stack",
    "sub",
    "sum",
    "sum_to",
    "take",
    "tanh",
    "transpose",
    "var",
    "where",
]
