"""The expressions in the user's code. What one line lacks, another often has."""

import ast
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from gradviz.checking.lines.changes.rewriting import Edit, owners, places, text_of
from gradviz.checking.lines.running.hooks import word

_MOST_BORROWED = 30
_LEAST_LIKENESS = 0.3
_COMPOUND = (ast.BinOp, ast.Call, ast.Compare, ast.Subscript, ast.Tuple, ast.Slice, ast.UnaryOp)
_HARMLESS = {"len", "range", "reversed", "enumerate", "zip", "int", "float", "sum", "mean", "max"}
_HARMLESS |= {"min", "abs", "dot", "outer", "where", "reshape", "transpose", "astype", "copy"}
_HARMLESS |= {"arange", "eye", "argmax", "flip", "zeros", "zeros_like", "ones_like", "clip", "var"}


class Phrase(NamedTuple):
    node: ast.expr
    words: frozenset[str]
    use: str  # what it is assigned to, or is the index of


class Phrases:
    """`callable_names` are the user's functions that the backward pass may call."""

    def __init__(
        self, functions: Iterable[ast.FunctionDef], callable_names: Container[str]
    ) -> None:
        self._lines: dict[str, set[int]] = defaultdict(set)
        self._all: dict[tuple[str, str], Phrase] = {}
        walked = (node for function in functions for node in ast.walk(function))
        for statement in (node for node in walked if isinstance(node, ast.stmt)):
            for phrase in _phrases(statement):
                if isinstance(phrase.node, _COMPOUND):
                    self._lines[text_of(phrase.node)].add(statement.lineno)
                    if _only_computes(phrase.node, callable_names):
                        self._all[text_of(phrase.node), phrase.use] = phrase

    def echoes(self, statement: ast.stmt) -> set[str]:
        """Those of its expressions that another line has too."""
        texts = (text_of(phrase.node) for phrase in _phrases(statement))
        return {text for text in texts if self._lines.get(text, set()) - {statement.lineno}}

    def unpacks_as_packed(self, statement: ast.stmt) -> bool:
        """Does it take a tuple apart into the very variables that another line puts in one?"""
        target = getattr(statement, "targets", [None])[0]
        return isinstance(target, ast.Tuple) and text_of(target) in self._lines

    def short(self) -> list[str]:
        """Those that may be a factor, such as `mask[:, None]` or `x > 0`."""
        phrases = (p.node for p in self._all.values() if len(p.words) <= 5)
        return [*{text_of(n): 0 for n in phrases if not isinstance(n, (ast.Tuple, ast.Slice))}]

    def borrowed(self, statement: ast.stmt) -> Iterator[Edit]:
        """With a part replaced by a phrase like it, the most alike first."""
        own, puts = list(_phrases(statement)), dict(places(statement))
        texts = {text_of(phrase.node) for phrase in own}
        pairs = [
            (likeness, old.node, new.node)
            for (text, _), new in self._all.items()
            if text not in texts
            for old in own
            if (likeness := _likeness(old, new)) > _LEAST_LIKENESS
        ]
        pairs.sort(key=lambda pair: -pair[0])
        return (Edit(puts[old](new)) for _, old, new in pairs[:_MOST_BORROWED])


def _phrases(statement: Any) -> Iterator[Phrase]:
    parts = [node for node, _ in places(statement)]
    uses = {n.slice: f"{text_of(n.value)}[]" for n in parts if isinstance(n, ast.Subscript)}
    if isinstance(statement, ast.Assign):
        uses[statement.value] = text_of(statement.targets[0])
    elif isinstance(statement, ast.For):
        uses[statement.iter] = f"for {text_of(statement.target)}"
    fixed = owners(statement) | {node.func for node in parts if isinstance(node, ast.Call)}
    for node in parts:
        is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
        if isinstance(node, ast.expr) and not is_stored and node not in fixed:
            words = frozenset(re.findall(r"[\w.]+|[^\w\s,)\]]+", text_of(node)))
            yield Phrase(node, words, uses.get(node, ""))


def _only_computes(node: ast.AST, callable_names: Container[str]) -> bool:
    """It will be run where the user did not put it, so it must not save a file, say."""
    names = (word(part.func) for part in ast.walk(node) if isinstance(part, ast.Call))
    return all(
        name in _HARMLESS or name in callable_names or isinstance(vars(np).get(name), np.ufunc)
        for name in names
    )


def _likeness(a: Phrase, b: Phrase) -> float:
    return len(a.words & b.words) / len(a.words | b.words) + (a.use == b.use != "")
