"""Changes to one statement that put one thing in place of another: what the user may have meant."""

import ast
from collections.abc import Collection, Iterator
from itertools import combinations
from types import FunctionType
from typing import Any

from gradviz.checking.lines.changes.rewriting import (
    Edit,
    Variables,
    altered,
    counters_of,
    everywhere,
    filled,
    is_loaded,
    joined,
    kind_of,
    number,
    parsed,
    placed_at,
    places,
    sizes_of,
    substituted,
    text_of,
    turned,
)
from gradviz.checking.lines.running.hooks import READS, word

_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add, ast.Mult),
    ast.Mult: (ast.Div, ast.MatMult, ast.Add),
    ast.Pow: (ast.Mult,),
    ast.Div: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.Gt: (ast.LtE, ast.Lt, ast.GtE),
    ast.GtE: (ast.LtE, ast.Lt, ast.Gt),
    ast.Lt: (ast.Gt, ast.GtE, ast.LtE),
    ast.LtE: (ast.Gt, ast.GtE, ast.Lt),
    ast.FloorDiv: (ast.Mod,),
    ast.Mod: (ast.FloorDiv,),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
}
_CONFUSED = [("sum", "mean", "max"), ("sin", "cos"), ("max", "min"), ("maximum", "minimum")]
_CONFUSED += [("dot", "multiply", "outer"), ("exp", "log"), ("argmax", "argmin")]
_CONFUSED += [("zeros", "ones"), ("zeros_like", "ones_like"), ("tile", "repeat"), ("abs", "sign")]
_CONFUSED += [("convolve", "correlate"), ("std", "var"), ("sqrt", "square"), ("sinh", "cosh")]
_CONFUSED += [("hstack", "vstack"), ("flip", "flipud", "fliplr"), ("triu", "tril")]
_WITH_AXES = ("sum", "mean", "max", "flip", "argmax", "concatenate", "stack", "repeat")
_SLICES = ("{0}:-{0}", "{0}:", ":-{0}", ":{0}", "::{0}")
_NOT_NUMBERS = (list, dict, FunctionType)
REPEATED = (
    "An index is repeated. With `+=`, or `=`, NumPy then keeps only one of the contributions to "
    "that entry, where np.add.at adds them all."
)
_FORK = "`=` is used for `+=`: a value that is used several times gathers a gradient from each use."
_SHARED = "Two names stand for one array, so what is written to one changes the other too."


def assignments(statement: Any) -> Iterator[Edit]:
    """`=` for `+=`, and the like."""
    if isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
        ends = {"append": ("insert", [number(0), *call.args]), "insert": ("append", call.args[1:])}
        if isinstance(call.func, ast.Attribute) and call.func.attr in ends:
            name, args = ends[call.func.attr]
            call = altered(call, func=altered(call.func, attr=name), args=args)
            yield Edit(altered(statement, value=call))
    if not isinstance(statement, (ast.Assign, ast.AugAssign)):
        return
    target, *more = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    op, value, before = getattr(statement, "op", None), statement.value, parsed(text_of(target))
    if more:
        names = placed_at(statement, ast.Tuple([target, *more], ast.Store()))
        values = altered(parsed("()"), elts=[value] * (1 + len(more)))
        yield Edit(altered(statement, targets=[names], value=values), "shared array", _SHARED)
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        for total, term in zip(before.elts, value.elts, strict=False):
            parts = [joined(total, ast.Add(), p) if p is term else p for p in value.elts]
            yield Edit(altered(statement, value=altered(value, elts=parts)))
    if op is None and isinstance(target, READS):
        added = placed_at(statement, ast.AugAssign(target, ast.Add(), value))
        yield Edit(added, "fork", _FORK)
        yield from (Edit(altered(added, op=other)) for other in (ast.Sub(), ast.Mult()))
    elif op is not None:
        yield Edit(placed_at(statement, ast.Assign([target], value)))
        yield from (Edit(altered(statement, op=new())) for new in _OPERATORS.get(type(op), ()))
        apart = placed_at(statement, ast.Assign([target], joined(before, op, value)))
        yield Edit(apart, "shared array", _SHARED)
    if op is None and isinstance(value, READS):
        yield Edit(altered(statement, value=filled("_X_.copy()", value)), "shared array", _SHARED)
    if isinstance(target, ast.Subscript) and ":" not in text_of(target):
        call = parsed(f"np.{'subtract' if isinstance(op, ast.Sub) else 'add'}.at()")
        call = altered(call, args=[target.value, target.slice, value])
        yield Edit(placed_at(statement, ast.Expr(call)), "repeated index", REPEATED)
    if op is not None or text_of(target) in (text_of(node) for node, _ in places(value)):
        yield Edit(placed_at(statement, ast.Pass()))


def other_variables(
    statement: ast.stmt, variables: Variables, names: Collection[str], any_shape: bool = False
) -> Iterator[Edit]:
    """One of these should stand for another: once, or each time as in `x * (1 - x)`."""

    def instead(node: ast.AST) -> Iterator[tuple[ast.AST, str, str]]:
        this = variables.get(text := text_of(node)) if is_loaded(node) else None
        for name in names if this else ():
            assert this is not None
            other = variables[name]
            is_alike = bool(this.shapes & other.shapes or (any_shape and this.shapes))
            is_alike = is_alike and kind_of(this) == kind_of(other)
            is_alike = is_alike or type(this.first) is type(other.first) in _NOT_NUMBERS
            if is_alike and name not in (text, f"{text}.T", text.removesuffix(".T")):
                yield parsed(name), "wrong variable", f"`{text}` is used where `{name}` is needed."

    yield from everywhere(statement, instead)
    value = getattr(statement, "value", None)
    reads = [node for node, _ in places(value) if is_loaded(node)] if value else []
    texts = list(map(text_of, reads))
    for text in (text for text in dict.fromkeys(texts) if texts.count(text) > 1):
        for new, kind, why in instead(reads[texts.index(text)]):
            yield Edit(altered(statement, value=substituted(value, text, new)), kind, why)


def other_indices(node: Any, variables: Variables) -> Iterator[tuple[ast.AST, str, str]]:
    """An index is one off, two are swapped, or one end is taken for the other."""
    if not isinstance(node, ast.Subscript):
        return
    counters = counters_of(variables)
    indices: list[ast.AST] = []
    for part, put in places(node.slice):
        others: list[Any] = []
        if (text := text_of(part)).removeprefix("-").isdecimal():
            others = [number(int(text) + step) for step in (1, -1)] + list(map(parsed, counters))
        elif isinstance(part, ast.Slice) and (part.lower is None) != (part.upper is None):
            end: Any = part.lower or part.upper
            ends = [end, getattr(end, "operand", None) or filled("-_X_", end)]
            others = [altered(part, lower=e, upper=None) for e in ends]
            others += [altered(part, lower=None, upper=e) for e in ends]
        elif isinstance(part, ast.Name) or (part is node.slice and isinstance(part, ast.UnaryOp)):
            others = [filled(form, part) for form in ("_X_ - 1", "_X_ + 1")]
        indices += map(put, others)
    names = dict.fromkeys(part.id for part, _ in places(node.slice) if isinstance(part, ast.Name))
    for a, b in combinations(names, 2):
        index = substituted(substituted(node.slice, a, parsed("_X_")), b, parsed(a))
        indices.append(substituted(index, "_X_", parsed(b)))
    for new in (altered(node, slice=index) for index in indices):
        yield new, "index", f"`{text_of(node)}` is used where `{text_of(new)}` is needed."


def other_slices(node: Any, variables: Variables) -> Iterator[ast.AST]:
    """Another part is cut out, in the same way along several axes."""
    if not isinstance(node, ast.Subscript):
        return
    axes = getattr(node.slice, "elts", [node.slice])
    forms = [form.format(k) for k in (*sizes_of(variables), "1") for form in _SLICES]
    for old in dict.fromkeys(text_of(axis) for axis in axes if isinstance(axis, ast.Slice)):
        for form in forms if old != ":" else ():
            index = ", ".join(form if text_of(axis) == old else text_of(axis) for axis in axes)
            yield altered(node, slice=parsed(f"x[{index}]").slice)


def other_ranges(node: Any) -> Iterator[ast.AST]:
    """A loop goes the wrong way, or misses a turn at one end."""
    if isinstance(node, ast.For):
        yield altered(node, iter=filled("reversed(_X_)", node.iter))
    if isinstance(node, ast.Call) and word(node.func) in ("range", "arange"):
        yield altered(node, args=node.args[1:])
        yield altered(node, args=[number(1), *node.args])
        for arg in node.args[:2]:
            for new in (filled(form, arg) for form in ("_X_ + 1", "_X_ - 1")):
                yield altered(node, args=[new if each is arg else each for each in node.args])


def other_orders(node: Any) -> Iterator[tuple[ast.AST, str, str]]:
    if isinstance(node, ast.BinOp) and not isinstance(node.op, (ast.Add, ast.Mult)):
        yield _swapped(altered(node, left=node.right, right=node.left), node.left, node.right)
    field = "args" if isinstance(node, ast.Call) else "elts"
    parts = getattr(node, field, [])
    for i, j in combinations(range(len(parts) if len(parts) <= 12 else 0), 2):
        new = [*parts]
        new[i], new[j] = parts[j], parts[i]
        yield _swapped(altered(node, **{field: new}), parts[i], parts[j])


def _swapped(new: ast.AST, a: ast.AST, b: ast.AST) -> tuple[ast.AST, str, str]:
    return new, "order", f"`{text_of(a)}` and `{text_of(b)}` are in the wrong order."


def other_operators(node: Any) -> Iterator[ast.AST]:
    if isinstance(node, ast.BinOp):
        yield from (altered(node, op=other()) for other in _OPERATORS.get(type(node.op), ()))
        if isinstance(node.op, ast.Mult) and text_of(node.right) in ("2", "0.5"):
            yield altered(node, op=ast.Pow())  # of two sizes, a power could fill the memory
    elif isinstance(node, ast.Compare):
        yield from (altered(node, ops=[other()]) for other in _OPERATORS.get(type(node.ops[0]), ()))


def other_numbers(node: Any) -> Iterator[ast.AST]:
    value: Any = node.value if isinstance(node, ast.Constant) else None
    if type(value) in (int, float):
        near = (value + 1, value - 1, -value, 2 * value, value / 2, -1)
        yield from (number(other) for other in dict.fromkeys(near) if other != value)
    elif type(value) is bool:
        yield number(not value)


def parts_of(node: Any, variables: Variables) -> Iterator[ast.AST]:
    """Something is there that should not be."""
    if isinstance(node, ast.BinOp):
        yield from (node.left, node.right)
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.Subscript) and not isinstance(node.value, READS):
        yield node.value
    elif isinstance(node, ast.Subscript) and (whole := variables.get(text_of(node.value))):
        # Only of an array: NumPy would read items from a bare `np.r_` without end.
        yield from [altered(node.value, ctx=node.ctx)] if whole.shapes else []
    elif isinstance(node, ast.Call):
        yield from node.args[:1]
        yield from [node.func.value] if isinstance(node.func, ast.Attribute) else []
        for keyword in node.keywords:
            yield altered(node, keywords=[each for each in node.keywords if each is not keyword])


def other_brackets(node: Any) -> Iterator[ast.AST]:
    """`a * (b + c)` or `(a + c) * b` for `a * b + c`; `f(a * b)` for `f(a) * b`; and back."""
    if isinstance(node, ast.BinOp):
        left, right = node.left, node.right
        if isinstance(left, ast.BinOp):
            yield altered(left, right=altered(node, left=left.right))
            yield altered(left, left=altered(node, left=left.left))
        if isinstance(right, ast.BinOp):
            yield altered(right, left=altered(node, right=right.left))
    for side in ("left", "right"):
        if isinstance(call := getattr(node, side, None), ast.Call) and call.args:
            yield altered(call, args=[altered(node, **{side: call.args[0]}), *call.args[1:]])
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.BinOp):
            inner = altered(node, args=[getattr(node.args[0], side), *node.args[1:]])
            yield altered(node.args[0], **{side: inner})


def other_slopes(node: Any, variables: Variables) -> Iterator[ast.AST]:
    """The slope of one activation for that of another, or the activation for its slope."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        last = getattr(node.left, "right", node.left)
        if text_of(node.right) == f"1 - {text_of(last)}":
            slope = filled("1 - _X_ ** 2", last)
            yield slope if last is node.left else altered(node.left, right=slope)
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub):
        if isinstance(getattr(node.right, "op", None), ast.Pow):
            yield filled("_X_ * (1 - _X_)", node.right.left)  # type: ignore[attr-defined]
    elif isinstance(node, ast.Call) and word(node.func) in ("maximum", "relu"):
        yield from (filled("_X_ > 0", x) for x in node.args if isinstance(x, READS))
    elif is_loaded(node) and (seen := variables.get(text_of(node))) and kind_of(seen) == "f":
        yield from (filled(form, node) for form in ("_X_ ** 2", "1 - _X_"))


def transposes(node: Any, variables: Variables) -> Iterator[Any]:
    if is_loaded(node) and (seen := variables.get(text_of(node))):
        if any(len(shape) == 2 for shape in seen.shapes):
            yield turned(node), "transpose", f"`{text_of(node)}` must be transposed."
        elif any(len(shape) > 2 for shape in seen.shapes):
            yield filled("_X_.swapaxes(-1, -2)", node)
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
        yield altered(node, left=turned(node.left))
        yield altered(node, right=turned(node.right))
        yield altered(node, left=turned(node.right), right=turned(node.left))
    elif isinstance(node, ast.Call) and word(node.func) in ("dot", "matmul"):
        yield altered(node, args=[turned(x) for x in node.args[::-1]])


def other_calls(node: Any) -> Iterator[ast.AST]:
    """Another of NumPy's functions, or another axis."""
    if not isinstance(node, ast.Call) or not isinstance(func := node.func, ast.Attribute):
        return
    for group in (group for group in _CONFUSED if func.attr in group):
        yield from (altered(node, func=altered(func, attr=name)) for name in group)
    rest = [each for each in node.keywords if each.arg not in ("axis", "keepdims")]
    args = node.args[: (word(func.value) in ("np", "numpy")) + (func.attr == "repeat")]
    for axis in (0, 1, -1, (0, 1), (0, 2, 3)) if func.attr in _WITH_AXES else ():
        for keep in ("", "keepdims=True"):
            yield altered(
                node, args=args, keywords=rest + parsed(f"f(axis={axis}, {keep})").keywords
            )
