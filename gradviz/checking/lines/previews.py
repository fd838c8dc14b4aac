"""What many versions of one statement would compute, all found in one run."""

import ast
from collections.abc import Hashable, Sequence
from contextlib import suppress
from itertools import count, islice
from random import Random
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from gradviz.checking.lines.changes.rewriting import altered, filled, parsed, text_of
from gradviz.checking.lines.running.trials import Trials

_MOST_TURNS = 6  # of a loop, at which they are computed
# A loop may run over what has no end, so only its first items are taken.
_HELPERS = {"_index_": np.s_, "_first_": lambda items: [*islice(items, 1000)]}


class Preview(NamedTuple):
    mark: Hashable  # the same for two versions that do the same at the turns that were looked at
    values: list[Any]  # at each of those
    is_whole: bool  # those were all the turns


def previews(
    trials: Trials, old: ast.stmt, versions: Sequence[ast.stmt], turns: int
) -> list[Preview | None] | None:
    """The statement's own, then theirs; None for one that raises. None for all if working out the
    statement changes what it gives, as `caches.pop()` does."""
    plans = [_plan(each) for each in (old, *versions, old)]
    codes = {k: code for k, (_, parts) in enumerate(plans) if (code := _compiled(parts))}
    results: list[list[Any]] = [[] for _ in plans]
    chosen = {0, turns - 1, *Random(0).sample(range(turns), min(turns, _MOST_TURNS - 1))}
    counter = count()

    def visit(variables: dict[str, Any]) -> None:
        variables |= _HELPERS
        for k in [*codes] if next(counter) in chosen else ():
            try:
                value, *rest = eval(codes[k], variables)
                value = value.copy() if isinstance(value, np.ndarray) else value
                results[k].append((value, _mark((value, *rest))))
            except Exception:
                del codes[k]

    trials.pausing(old, visit)
    *found, again = (
        Preview(
            (kind, *(mark for _, mark in result)),
            [value for value, _ in result],
            len(result) == turns,
        )
        if k in codes and result
        else None
        for k, ((kind, _), result) in enumerate(zip(plans, results, strict=True))
    )
    return found if found[0] and again and found[0].mark == again.mark else None


def _plan(statement: Any) -> tuple[Hashable, list[Any]]:
    """What it does with the values that it works out, and the expressions for those."""
    if isinstance(statement, ast.For):
        return text_of(statement.target), [filled("_first_(_X_)", statement.iter)]
    if isinstance(statement, (ast.If, ast.While)):
        return "", [statement.test]
    value = getattr(statement, "value", None) or parsed("None")
    if isinstance(statement, ast.Expr) and isinstance(value, ast.Call):
        given = [*value.args[::-1], *(each.value for each in value.keywords)]
        return text_of(value.func), given or [parsed("None")]
    kind: list[Any] = [type(statement), type(getattr(statement, "op", None))]
    parts = [value]
    targets = [statement.target] if hasattr(statement, "target") else []
    for target in getattr(statement, "targets", targets):
        if isinstance(target, ast.Subscript):
            read = altered(target, ctx=ast.Load())
            if isinstance(statement, ast.AugAssign):  # then the entry must be there already
                parts.append(filled("_X_ is None", read))
            parts.append(altered(read, value=parsed("_index_")))
            target = target.value
        kind.append(text_of(target))
    is_copy = isinstance(value, ast.Call) and getattr(value.func, "attr", "") == "copy"
    return (*kind, is_copy), parts


def _compiled(parts: list[Any]) -> CodeType | None:
    with suppress(SyntaxError, ValueError, TypeError):  # not every change is Python
        return compile(ast.Expression(altered(parsed("()"), elts=parts)), "<preview>", "eval")
    return None


def _mark(value: Any) -> Hashable:
    if isinstance(value, (np.ndarray, np.generic, float)):
        array = np.asarray(value)
        digits = array.astype("f4") if array.dtype.kind == "f" else array  # rounding apart
        return array.shape, array.dtype.char, hash(digits.tobytes())
    if isinstance(value, (tuple, list)):
        return tuple(map(_mark, value))
    if isinstance(value, dict):
        return tuple(map(_mark, value.items()))
    return repr(value) if isinstance(value, (int, str, slice)) else id(value)
