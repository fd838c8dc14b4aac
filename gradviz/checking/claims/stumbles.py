"""When the user's own code raises, as a slip in shapes makes it do, say what the shapes were."""

import ast
import linecache
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from gradviz.base.reach.users import is_users_code
from gradviz.base.sites import describe_line


def with_shapes_noted(function: Callable[..., Any], *args: Any) -> Any:
    """Call it. The note is made at once, before what the code holds is put back."""
    try:
        return function(*args)
    except (ValueError, IndexError, AssertionError) as error:
        frames = [p for p in traceback.walk_tb(error.__traceback__) if is_users_code(p[0].f_code)]
        for frame, number in frames[-1:]:
            file, variables = frame.f_code.co_filename, frame.f_globals | dict(frame.f_locals)
            if shapes := _shapes(file, number, variables):
                place = describe_line(file, number, linecache.getline(file, number).strip())
                error.add_note(f"Your code raised this on {place}, where {', '.join(shapes)}.")
        raise


def _shapes(file: str, number: int, variables: Mapping[str, Any]) -> list[str]:
    found: dict[str, Any] = {}
    with suppress(SyntaxError, ValueError):
        nodes = ast.walk(ast.parse("".join(linecache.getlines(file))))
        simple = (
            node for node in nodes if isinstance(node, ast.stmt) and not hasattr(node, "body")
        )
        for statement in (s for s in simple if s.lineno <= number <= (s.end_lineno or 0)):
            parts = (node for node in ast.walk(statement) if isinstance(node, ast.expr))
            found |= {ast.unparse(node): _value(node, variables) for node in parts}
    return [f"`{k}` has the shape {v.shape}" for k, v in found.items() if isinstance(v, np.ndarray)]


def _value(node: ast.expr, variables: Mapping[str, Any]) -> Any:
    """Of `x`, `self.x` or `cache["x"]`, found without running any of the user's code."""
    if isinstance(node, ast.Name):
        return variables.get(node.id)
    if isinstance(node, ast.Attribute):
        return getattr(_value(node.value, variables), "__dict__", {}).get(node.attr)
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        holder = _value(node.value, variables)
        return holder.get(node.slice.value) if type(holder) is dict else None
    return None
