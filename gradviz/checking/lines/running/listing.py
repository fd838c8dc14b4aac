"""The user's functions as syntax trees, so that they can be run with a statement changed."""

import ast
import inspect
import linecache
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy, deepcopy
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from gradviz.tracing.model import SourceLine

_SUSPENDED = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_NAME = "<changed>"
_NOWHERE: dict[str, Any] = {"lineno": 1, "col_offset": 0, "end_lineno": 1, "end_col_offset": 0}


class Listing:
    """Those of some functions whose source Python has kept."""

    def __init__(self, functions: Iterable[FunctionType]) -> None:
        self.trees: dict[FunctionType, ast.FunctionDef] = {}
        self._places: dict[ast.stmt, tuple[FunctionType, list[ast.stmt]]] = {}
        self._callees: dict[str, Callable[..., Any]] = {}
        for function in functions:
            if tree := _definition(function):
                self.trees[function] = tree
                for block in _blocks(tree):
                    self._places.update(dict.fromkeys(block, (function, block)))
        self.names = {function.__name__ for function in self.trees}

    def function_of(self, statement: ast.stmt) -> FunctionType:
        return self._places[statement][0]

    def line(self, statement: ast.stmt) -> SourceLine:
        return source_line(self.function_of(statement).__code__.co_filename, statement.lineno)

    def replace(self, old: ast.stmt, new: ast.stmt) -> None:
        _, block = self._places[new] = self._places[old]
        block[block.index(old)] = new

    def call(self, callee: Callable[..., Any], *args: ast.expr) -> ast.Call:
        """A call of one of our own functions. As a constant, it takes none of the user's names."""
        token = f"<gradviz {len(self._callees)}>"
        self._callees[token] = callee
        own = ast.Attribute(ast.Constant(token, **_NOWHERE), "__call__", ast.Load(), **_NOWHERE)
        return ast.Call(own, [*args], [], **_NOWHERE)

    def compile(self, function: FunctionType, body: list[ast.stmt]) -> CodeType:
        """Code that can take the place of the function's own."""
        tree, free = copy(self.trees[function]), function.__code__.co_freevars
        tree.body = [ast.copy_location(ast.Nonlocal([*free]), tree), *body] if free else body
        outer = ast.parse(f"def outer({', '.join(free)}): pass")
        outer.body[0].body = [tree]  # type: ignore[attr-defined]
        code = compile(outer, function.__code__.co_filename, "exec")
        for name in ("outer", _NAME):
            [code] = (c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name)
        own = function.__code__
        return self._linked(code).replace(co_name=own.co_name, co_firstlineno=own.co_firstlineno)

    def _linked(self, code: CodeType) -> CodeType:
        def linked(constant: Any) -> Any:
            if isinstance(constant, CodeType):
                return self._linked(constant)
            return self._callees.get(constant, constant) if type(constant) is str else constant

        return code.replace(co_consts=tuple(map(linked, code.co_consts)))


@contextmanager
def running(codes: Mapping[FunctionType, CodeType]) -> Iterator[None]:
    before = {function: function.__code__ for function in codes}
    try:
        for function, code in codes.items():
            function.__code__ = code
        yield
    finally:
        for function, code in before.items():
            function.__code__ = code


def source_line(file: str, number: int) -> SourceLine:
    return SourceLine(file, number, linecache.getline(file, number).strip())


def _definition(function: FunctionType) -> ast.FunctionDef | None:
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    found = _definitions(text).get((code.co_name, code.co_firstlineno), [])
    if code.co_name == "<lambda>":  # a line may have several: take the smallest that holds the code
        spans = [((a, c), (b, d)) for a, b, c, d in code.co_positions() if c or d]
        found = [node for node in found if all(_holds(node, *span) for span in spans)][-1:]
    if len(found) != 1 or code.co_flags & _SUSPENDED or not _has_the_names(found[0], code):
        return None
    node: Any = deepcopy(found[0])
    body = [ast.copy_location(ast.Return(node.body), node.body)] if _is_lambda(node) else node.body
    tree: Any = ast.parse("def f(): pass").body[0]
    tree.name, tree.args, tree.body = _NAME, node.args, body
    return ast.copy_location(tree, node)  # type: ignore[no-any-return]


def _is_lambda(node: ast.AST) -> bool:
    return isinstance(node, ast.Lambda)


def _holds(node: Any, start: Any, end: Any) -> bool:
    return bool(
        (node.lineno, node.col_offset) <= start <= end <= (node.end_lineno, node.end_col_offset)
    )


def _has_the_names(node: ast.AST, code: CodeType) -> bool:
    """A file that was edited after it was imported has other code on these lines."""
    words = {
        value for part in ast.walk(node) for _, value in ast.iter_fields(part) if type(value) is str
    }
    return all(name in words for name in code.co_varnames if name.isidentifier())


@lru_cache(8)
def _definitions(text: str) -> dict[tuple[str, int], list[ast.AST]]:
    """By name and first line, outer ones first."""
    found: dict[tuple[str, int], list[ast.AST]] = {}
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Lambda):
                found.setdefault(("<lambda>", node.lineno), []).append(node)
            elif isinstance(node, ast.FunctionDef):
                first = (node.decorator_list[0] if node.decorator_list else node).lineno
                found.setdefault((node.name, first), []).append(node)
    return found


def _blocks(tree: ast.AST) -> Iterator[list[ast.stmt]]:
    for node in ast.walk(tree):
        for _, value in ast.iter_fields(node):
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                yield value
