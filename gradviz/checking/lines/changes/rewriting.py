"""Copies of a statement's syntax tree with one part changed. The original is never touched."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from gradviz.checking.lines.running.hooks import READS, word
from gradviz.checking.lines.running.watch import Variable

HOLE = "_X_"  # in a form: the term that is there now
_REARRANGING = ("reshape", "transpose", "ravel", "flatten", "copy")
_ODD = re.compile(
    r"[-+*/@]=? -[^\d]|--|-\(-|(?<![\w.])[01](\.0)? [*] |[*/] [01](\.0)?(?![\w.])|\.T\.T"
)


class Edit(NamedTuple):
    statement: ast.stmt
    kind: str = ""  # of the slip that it undoes, where the change alone tells that
    why: str = ""
    form: str = ""  # of what it adds, as in `_X_ * mask`


Variables = Mapping[str, Variable]
Put = Callable[[Any], Any]


def headline(statement: ast.stmt) -> str:
    """A statement as code, without the body of a loop or a branch."""
    return ast.unparse(statement).partition("\n")[0]


def reads_oddly(statement: ast.stmt) -> bool:
    """As `a * -b`, `1 * a` and `a ** 1` do."""
    return bool(_ODD.search(headline(statement)))


@lru_cache(4096)
def text_of(node: ast.AST) -> str:
    return ast.unparse(node)


def filled(form: str, term: ast.AST) -> Any:
    if form.count(HOLE) == 1:
        return _hole(form)(term)
    return substituted(parsed(form), HOLE, term)


@lru_cache(4096)
def _hole(form: str) -> Put:
    return next(put for node, put in _places(parsed(form)) if word(node) == HOLE)


def substituted(node: Any, text: str, new: ast.AST) -> Any:
    if isinstance(node, list):
        return [substituted(part, text, new) for part in node]
    if not isinstance(node, (ast.expr, ast.keyword)):
        return node
    if isinstance(node, READS) and text_of(node) == text:
        return new
    if isinstance(node, (ast.Name, ast.Constant)):
        return node
    return altered(node, **{k: substituted(part, text, new) for k, part in ast.iter_fields(node)})


def in_each_term(statement: Any, forms: list[str], depth: int = 3) -> Iterator[Edit]:
    """Each form in place of the statement's value, and then of each of its terms."""

    def terms(node: Any, depth: int) -> list[Any]:
        if isinstance(node, (ast.Tuple, ast.Dict)):
            parts = node.elts if isinstance(node, ast.Tuple) else node.values
            return [term for part in parts for term in terms(part, depth)]
        if isinstance(node, ast.Call) and word(node.func) in ("sum", "mean") and depth:
            return [node, _subject(node)]
        if isinstance(node, ast.Call) and word(node.func) in _REARRANGING and depth:
            return [node, *terms(_subject(node), depth - 1)]
        if isinstance(node, ast.Call) and depth > 1 and not text_of(node.func).startswith("np."):
            return [node, *node.args[:1]]  # the gradient that is handed to the user's function
        is_sum = isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Sub))
        if not (depth and isinstance(node, ast.BinOp)):
            return [node]
        inner = terms(node.left, depth - 1) + terms(node.right, depth - 1)
        return [node, *(t for t in inner if is_sum or t not in (node.left, node.right))]

    value = getattr(statement, "value", None)
    if isinstance(statement, ast.Expr):  # np.add.at(dW, rows, value)
        value = (getattr(value, "args", None) or [None])[-1]
    for term in terms(value, depth) if value else ():
        put = putting(statement, term)
        yield from (Edit(put(filled(form, term)), form=form) for form in forms)


def _subject(call: ast.Call) -> Any:
    """The `x` of `x.sum()` or `np.sum(x)`."""
    owner = getattr(call.func, "value", None)
    is_function = owner is None or word(owner) in ("np", "numpy")
    return call.args[0] if is_function and call.args else owner


@lru_cache(256)
def places(node: Any) -> list[tuple[Any, Put]]:
    """Each part of a tree, with a function that copies the tree with another part there. Inner
    statements are left alone."""
    return [*_places(node)]


def _places(node: Any) -> Iterator[tuple[Any, Put]]:
    def through(field: str, k: int, inner: Put, new: Any) -> Any:
        old, new = getattr(node, field), inner(new)
        return altered(
            node, **{field: [*old[:k], new, *old[k + 1 :]] if type(old) is list else new}
        )

    yield node, lambda new: new
    for field, part in ast.iter_fields(node):
        for k, child in enumerate(part if isinstance(part, list) else [part]):
            if isinstance(child, (ast.expr, ast.keyword, ast.comprehension)):
                yield from ((each, partial(through, field, k, put)) for each, put in _places(child))


def putting(tree: ast.AST, part: ast.AST) -> Put:
    return next(put for node, put in places(tree) if node is part)


def everywhere(statement: ast.stmt, change: Callable[[Any], Iterable[Any]]) -> Iterator[Edit]:
    """`change` gives nodes to stand for a node, alone or with an Edit's kind and reason."""
    fixed = owners(statement)
    for node, put in places(statement):
        for found in change(node) if node not in fixed else ():
            yield Edit(put(found[0]), *found[1:]) if type(found) is tuple else Edit(put(found))


def owners(statement: ast.stmt) -> set[ast.AST]:
    """The `dx` of `dx[i] = ...`, and the `self` of `self.dW = ...`. No change touches these, since
    what it wrote to in their place might not be put back."""
    found: set[ast.AST] = set()
    for node, _ in places(statement):
        if isinstance(getattr(node, "ctx", None), ast.Store):
            while isinstance(node, (ast.Attribute, ast.Subscript)):
                node = node.value
                found.add(node)
    return found


def altered(node: Any, **fields: Any) -> Any:
    return type(node)(**{**vars(node), **fields})


def placed_at(old: ast.stmt, new: Any) -> Any:
    return ast.copy_location(new, old)


@lru_cache(4096)
def parsed(text: str) -> Any:
    return ast.parse(text, mode="eval").body


def number(value: float) -> Any:
    return parsed(repr(value))


def turned(node: ast.expr) -> Any:
    if isinstance(node, ast.Attribute) and node.attr == "T":
        return node.value
    return filled("_X_.T", node)


def joined(left: Any, operator: Any, right: Any) -> Any:
    return altered(parsed("0 + 0"), left=left, op=operator, right=right)


def is_loaded(node: ast.AST) -> bool:
    return isinstance(node, READS) and isinstance(node.ctx, ast.Load)


def kind_of(variable: Variable) -> str:
    """Whole numbers are "i", and other numbers and truths are "f"."""
    if not variable.shapes:
        return ""
    return "i" if np.asarray(variable.first).dtype.kind in "iu" else "f"


def counters_of(variables: Variables) -> list[str]:
    return [k for k, v in variables.items() if k.isidentifier() and type(v.first) is int]


def sizes_of(variables: Variables) -> list[str]:
    """The whole numbers that are not 0 when they are first seen, as a loop's counter is."""
    return [k for k, v in variables.items() if type(v.first) is int and v.first > 0]
