"""Changes to one statement that add to it what the user may have left out."""

import ast
import re
from collections.abc import Collection, Iterator
from itertools import combinations, permutations
from types import FunctionType
from typing import Any

import numpy as np

from gradviz.checking.lines.changes.rewriting import (
    HOLE,
    Edit,
    Variables,
    altered,
    counters_of,
    filled,
    in_each_term,
    is_loaded,
    kind_of,
    parsed,
    placed_at,
    places,
    sizes_of,
    substituted,
    text_of,
)
from gradviz.checking.lines.running.hooks import word
from gradviz.checking.lines.running.watch import Variable

_SLOPES = ("1 - {0} ** 2", "{0} * (1 - {0})", "{0} > 0", "1 - {0}", "{0} - 1", "np.sign({0})")
_BLANKS = ("np.zeros_like(_X_)", "np.ones_like(_X_)")
_PRODUCTS = ("_X_ @ {}.T", "{}.T @ _X_", "_X_ @ {}", "{} @ _X_")
_WRAPPERS = ["_X_ - 1", "_X_ + 1", "1 - _X_", "_X_ ** 2", "_X_ ** 0.5", "1 / _X_", "2 * _X_"]
_WRAPPERS += ["_X_ > 0", "np.tanh(_X_)", "np.exp(_X_)", "np.sign(_X_)", "np.abs(_X_)", "_X_[::-1]"]
_WRAPPERS += ["_X_[::-1, ::-1]", "_X_ + _X_.T", "2 * _X_ - 1"]


def missing_factors(statement: ast.stmt, variables: Variables, depth: int) -> Iterator[Edit]:
    floats = [k for k in _floats(variables) if np.any(variables[k].first)]
    sizes = _sizes(variables)
    numbers = [k for k, v in variables.items() if v.shapes == {()} and k not in floats]
    forms = [*(f"_X_ / {k}" for k in numbers), "2 * _X_", "_X_ / 2"]
    forms += [f"_X_ / {k}" for k in sizes]
    forms += [f"_X_ {sign} {by}" for sign in "*/" for by in floats]
    forms += [f"_X_ * {k}" for k in numbers]
    return in_each_term(statement, forms, depth)


def missing_terms(statement: ast.stmt, variables: Variables, depth: int) -> Iterator[Edit]:
    forms = [f"_X_ {sign} {name}" for sign in "+-" for name in _floats(variables)]
    return in_each_term(statement, forms, depth)


def missing_slopes(statement: ast.stmt, variables: Variables) -> Iterator[Edit]:
    """A whole step is left out: an activation's slope, or a product with the weights."""
    floats, calls = _floats(variables), _calls(variables)
    forms = [f"_X_ * ({slope.format(name)})" for name in floats for slope in _SLOPES]
    forms += [f"_X_ / (1 - {k})" for k in floats if variables[k].shapes == {()}]
    forms += [form.format(k) for k in floats for form in _PRODUCTS]
    forms += [f"_X_ * {call.replace(HOLE, name)}" for call in calls for name in floats]
    return in_each_term(statement, forms, depth=0)


def missing_phrases(
    statement: ast.stmt, phrases: list[str], variables: Variables
) -> Iterator[Edit]:
    """A factor is left out that has no variable of its own."""
    columns = [f"{k}[:, None]" for k in _floats(variables) if np.ndim(variables[k].first) == 1]
    return in_each_term(statement, [f"_X_ * ({each})" for each in (*columns, *phrases)], depth=2)


def missing_steps(statement: ast.stmt, variables: Variables) -> Iterator[Edit]:
    """A line such as `dW /= n` is left out, just before `dW += reg * W`."""
    if isinstance(statement, ast.AugAssign) and isinstance(statement.op, ast.Add):
        before = text_of(statement.target)
        for size in (*sizes_of(variables), *_sizes(variables)):
            total = filled(f"{before} / {size} + _X_", statement.value)
            yield Edit(placed_at(statement, ast.Assign([statement.target], total)))


def missing_floats(statement: ast.stmt, variables: Variables) -> Iterator[Edit]:
    target = getattr(statement, "targets", [None])[0]
    this = variables.get(text_of(target)) if target else None
    if this and kind_of(this) == "i" and _is_array(this):
        why = f"`{text_of(target)}` holds whole numbers, so it cuts off the fractions it is given."
        for edit in in_each_term(statement, ["_X_.astype(float)"], depth=0):
            yield Edit(edit.statement, "whole numbers", why)


def missing_sums(statement: ast.stmt, variables: Variables) -> Iterator[Edit]:
    sums = [f"_X_.sum(axis={k}{keep})" for k in (0, 1, -1) for keep in ("", ", keepdims=True")]
    yield from in_each_term(statement, [*sums, "_X_.T", *_BLANKS], depth=0)
    for node, put in places(statement):  # `dZ[0]` takes one row for all
        if isinstance(node, ast.Subscript) and is_loaded(node):
            whole = variables.get(text_of(node.value))
            yield from (Edit(put(filled(f, node.value))) for f in sums if whole and whole.shapes)
    target = variables.get(word(getattr(statement, "targets", [None])[0]))
    if target and target.shapes == {()}:  # it counts the wrong thing
        areas = [f"_X_ * {a} * {b}" for a, b in combinations(sizes_of(variables), 2)]
        forms = ["_X_ + 1", "_X_ - 1", *_sizes(variables), *areas]
        yield from in_each_term(statement, forms, depth=0)


def missing_products(
    statement: ast.stmt, variables: Variables, unused: Collection[str]
) -> Iterator[Edit]:
    """A term with two factors is left out, most likely with a variable that nothing reads."""
    floats = sorted(_floats(variables), key=lambda k: (k not in unused, _is_array(variables[k])))
    for k, name in enumerate(floats):
        products = [f"{name} * {other}" for other in floats[k:]]
        if not _is_array(variables[name]):
            products += [f"2 * {each}" for each in products]
        products += [f"{other} * (1 - {name})" for other in floats]
        forms = [f"_X_ {sign} {each}" for sign in "+-" for each in products]
        if name in unused:
            yield from _around(statement, forms, floats)
        else:
            yield from in_each_term(statement, forms, depth=0)


def missing_inside(statement: ast.stmt, variables: Variables) -> Iterator[Edit]:
    """Something is left out deep in the formula."""
    floats, calls = _floats(variables), _calls(variables)
    value = getattr(statement, "value", None)
    texts = [text_of(node) for node, _ in places(value) if is_loaded(node)] if value else []
    for text in (name for name in floats if texts.count(name) > 1):
        for form in (*calls, *_WRAPPERS):  # `s(z) * (1 - s(z))` for `z * (1 - z)`
            new = substituted(value, text, filled(form, parsed(text)))
            yield Edit(altered(statement, value=new))
    factors = [f"_X_ * {name}" for name in floats if np.any(variables[name].first)]
    yield from _around(statement, [*calls, *_WRAPPERS, *factors], floats)


def _around(statement: ast.stmt, forms: list[str], floats: list[str]) -> Iterator[Edit]:
    """Each form around each part of the formula."""
    value = getattr(statement, "value", None)
    inside = {node for node, _ in places(value)} if value else set()
    puts = [
        (node, put)
        for node, put in places(statement)
        if node in inside
        if isinstance(node, (ast.BinOp, ast.Call)) or (is_loaded(node) and text_of(node) in floats)
    ]
    return (Edit(put(filled(form, node)), form=form) for form in forms for node, put in puts)


def _is_array(variable: Variable) -> bool:
    return variable.shapes != {()}


def missing_moves(node: Any, variables: Variables) -> Iterator[ast.AST]:
    """A reshape is taken to move axes: they must be moved before it, or after it."""
    if not isinstance(node, ast.Call) or getattr(node.func, "attr", "") != "reshape":
        return
    whole, lengths = node.func.value, node.args  # type: ignore[attr-defined]
    count = np.ndim(this.first) if (this := variables.get(text_of(whole))) else 0
    for order in [*permutations(range(count if count < 5 else 0))][1:]:
        yield altered(node, func=altered(node.func, value=_transposed(whole, order)))
    for order in [*permutations(range(len(lengths) if len(lengths) < 5 else 0))][1:]:
        moved = altered(node, args=[lengths[order.index(k)] for k in range(len(order))])
        yield _transposed(moved, order)


def missing_indices(node: Any, variables: Variables) -> Iterator[ast.AST]:
    """`db[c]` for `db`, where `c` is an index elsewhere in the statement's function."""
    this = variables.get(text_of(node)) if isinstance(node, (ast.Name, ast.Attribute)) else None
    if not this or not this.shapes - {()}:
        return
    words = {w for text in variables for w in re.findall(r"\w+", text.partition("[")[2])}
    for name in (name for name in counters_of(variables) if name in words):
        for form in ("_X_[{}]", "_X_[..., {}]")[: max(map(len, this.shapes))]:
            yield altered(filled(form.format(name), parsed(text_of(node))), ctx=node.ctx)


def missing_strides(node: Any, variables: Variables) -> Iterator[ast.AST]:
    """`x[i * s + u, j * s + v]` for `x[i + u, j + v]`, and `i * s, j * s` for `i, j`."""
    field = {ast.Subscript: "slice", ast.Assign: "value"}.get(type(node))
    if field is None:
        return
    counters, part = counters_of(variables), getattr(node, field)
    parts = [each for each, _ in places(part)]
    if field == "slice":
        parts = [
            x for each in parts if isinstance(each, ast.BinOp) for x in (each.left, each.right)
        ]
    elif any(isinstance(each, (ast.Subscript, ast.Call)) for each in parts):
        return
    used = [name for name in dict.fromkeys(map(word, parts)) if name in counters]
    strides = {variables[k].first: k for k in reversed(sizes_of(variables)) if k not in used}
    strides.pop(1, None)
    for by in [*{**strides, 2: strides.get(2, "2")}.values()]:
        for chosen in (*combinations(used, 2), *combinations(used, 1)):
            new = part
            for name in chosen:
                new = substituted(new, name, parsed(f"{name} * {by}"))
            yield altered(node, **{field: new})


def _transposed(node: ast.AST, order: tuple[int, ...]) -> Any:
    return filled("_X_.T" if len(order) == 2 else f"_X_.transpose{order}", node)


def _calls(variables: Variables) -> list[str]:
    return [f"{k}(_X_)" for k, v in variables.items() if type(v.first) is FunctionType]


def _floats(variables: Variables) -> list[str]:
    """Without `self.layer.mask`: a step that needs it belongs in that layer."""
    near = (k for k in variables if k.count(".") < 2 and not k.endswith(".T"))
    return [name for name in near if kind_of(variables[name]) == "f"]


def _sizes(variables: Variables) -> list[str]:
    """One expression for each length that the arrays have, and for each number of entries."""
    shapes = [(k, np.shape(variables[k].first)) for k in sorted(_floats(variables), key=len)]
    found = {1: ""}
    for name, shape in shapes:
        for axis, size in enumerate(shape):
            found.setdefault(size, f"{name}.shape[{axis}]")
    for name, shape in shapes:
        found.setdefault(int(np.prod(shape)), f"{name}.size")
    return list(found.values())[1:]
