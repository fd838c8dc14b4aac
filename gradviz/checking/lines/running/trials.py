"""Run the user's backward code again: watched, with a value supplied, or with a line changed."""

import ast
import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from gradviz.checking.claims.author import Author
from gradviz.checking.lines.running.hooks import Hooks
from gradviz.checking.lines.running.listing import Listing, running
from gradviz.checking.lines.running.watch import (
    Event,
    Key,
    TooLongToWatch,
    Variable,
    Watcher,
    is_same,
)
from gradviz.checking.numeric.ladder import Vector
from gradviz.tracing.subjects.subject import Point

Supplied = Mapping[Key, Sequence[Vector | None]]

clock = getattr(time, "thread_time", time.monotonic)  # a browser has no threads to time


class Watched:
    """One run, with all that it computed."""

    def __init__(self, gradients: Point, watcher: Watcher) -> None:
        self.gradients, self.events = gradients, watcher.events
        self.variables: Mapping[ast.FunctionDef, Mapping[str, Variable]] = watcher.variables
        self.at = {(event.spot.key, event.turn): event for event in self.events}
        self.turns: dict[Key, list[Event]] = {}
        self.of: dict[ast.stmt, list[Event]] = {}
        for event in self.events:
            self.turns.setdefault(event.spot.key, []).append(event)
            self.of.setdefault(event.spot.statement, []).append(event)

    def holding(self, value: Vector) -> Iterator[Event]:
        """The events with exactly these numbers, the last first."""
        alike = (
            e for e in self.events[::-1] if e.value is not None and e.value.shape == value.shape
        )
        return (event for event in alike if is_same(event.value, value))

    def last_with(self, value: Vector, place: Key | None = None) -> Event | None:
        return next((e for e in self.holding(value) if place in (None, e.spot.key)), None)


class Trials:
    """Changes that are kept stay in force in every later run."""

    def __init__(self, author: Author) -> None:
        self.author, self.listing = author, Listing(author.functions())
        self.supplied: dict[Key, Sequence[Vector | None]] = {}
        self._watcher, self._patience = Watcher(), math.inf  # seconds, for one run
        self._changed: set[FunctionType] = set()
        self._supplied_in: dict[Key, FunctionType] = {}
        self._codes: dict[tuple[FunctionType, frozenset[Key] | None], CodeType] = {}
        self._paused: dict[ast.stmt, CodeType] = {}

    def watch(
        self,
        supply: tuple[Event, Sequence[Vector | None]] | None = None,
        change: tuple[ast.stmt, ast.stmt] | None = None,
    ) -> Watched | None:
        codes = {function: self._code(function, None) for function in self.listing.trees}
        if change is not None:
            with self._replaced(*change):
                function = self.listing.function_of(change[0])
                codes[function] = self._compiled(function, None)
        supplied = {**self.supplied, **({supply[0].spot.key: supply[1]} if supply else {})}
        start, gradients = time.monotonic(), self._run(codes, supplied, {})
        if self._patience == math.inf:  # after the first run, which is the user's own
            self._patience = 0.2 + 5 * (time.monotonic() - start)
        return None if gradients is None else Watched(gradients, self._watcher)

    def with_values(self, event: Event, values: Sequence[Vector | None]) -> Point | None:
        """The gradients, when the event's Spot gives these values at its turns."""
        self._supplied_in[event.spot.key] = self.listing.function_of(event.spot.statement)
        supplied = {**self.supplied, event.spot.key: values}
        return self._run(self._unwatched(supplied), supplied, {})

    def with_statement(self, old: ast.stmt, new: ast.stmt, moved: Point) -> Point | None:
        """Values that were supplied hold at the first point only."""
        function, supplied = self.listing.function_of(old), {} if moved else self.supplied
        codes = self._unwatched(supplied)
        with self._replaced(old, new):
            try:
                codes[function] = self._compiled(function, self._places(function, supplied))
            except (SyntaxError, ValueError, TypeError):  # not every change is Python
                return None
        return self._run(codes, supplied, moved)

    def pausing(self, statement: ast.stmt, visit: Callable[[dict[str, Any]], None]) -> None:
        """Run it, and show `visit` the variables each time that the statement is about to run."""
        function, codes = self.listing.function_of(statement), self._unwatched(self.supplied)
        self._visit = visit
        if statement not in self._paused:
            pause = ast.copy_location(ast.Expr(self.listing.call(self._pause)), statement)
            both = ast.If(ast.Constant(True), [pause, statement], [])
            with self._replaced(statement, ast.copy_location(both, statement)):
                code = self._compiled(function, self._places(function, self.supplied))
            self._paused[statement] = code
        self._run({**codes, function: self._paused[statement]}, self.supplied, {})

    def _pause(self) -> None:
        frame = sys._getframe(1)
        self._visit(frame.f_globals | dict(frame.f_locals))

    def variables(self, run: Watched, scope: ast.FunctionDef, at: ast.stmt) -> dict[str, Variable]:
        """Those that a function uses, and the global ones that only the others in the run use."""
        function, found = self.listing.function_of(at), dict(run.variables[scope])
        ran = (each for each, tree in self.listing.trees.items() if tree in run.variables)
        for name in (name for each in ran for name in each.__code__.co_names):
            value = function.__globals__.get(name)
            if name in function.__code__.co_varnames or value is function:
                continue
            if type(value) is FunctionType and value in self.listing.trees:
                found.setdefault(name, Variable(value))
            elif type(value) in (np.ndarray, float, int):
                found.setdefault(name, Variable(value, {getattr(value, "shape", ())}))
        return found

    def as_it_is(self, moved: Point) -> Point | None:
        return self._run(self._unwatched({}), {}, moved)

    def keep(self, old: ast.stmt, new: ast.stmt) -> None:
        self.listing.replace(old, new)
        self._paused.clear()
        self._changed.add(function := self.listing.function_of(new))
        self._codes = {key: code for key, code in self._codes.items() if key[0] is not function}

    def supply(self, key: Key, values: Sequence[Vector | None]) -> None:
        self.supplied[key] = values
        self._paused.clear()

    @contextmanager
    def _replaced(self, old: ast.stmt, new: ast.stmt) -> Iterator[None]:
        self.listing.replace(old, new)
        try:
            yield
        finally:
            self.listing.replace(new, old)

    def _places(self, function: FunctionType, supplied: Supplied) -> frozenset[Key]:
        return frozenset(key[:-1] for key in supplied if self._supplied_in[key] is function)

    def _unwatched(self, supplied: Supplied) -> dict[FunctionType, CodeType]:
        functions = self._changed | {self._supplied_in[key] for key in supplied}
        return {each: self._code(each, self._places(each, supplied)) for each in functions}

    def _code(self, function: FunctionType, only: frozenset[Key] | None) -> CodeType:
        if (function, only) not in self._codes:
            self._codes[function, only] = self._compiled(function, only)
        return self._codes[function, only]

    def _compiled(self, function: FunctionType, only: frozenset[Key] | None) -> CodeType:
        hooks = Hooks(self.listing, self._watcher, self.listing.trees[function], only)
        return self.listing.compile(function, hooks.body())

    def _run(
        self, codes: Mapping[FunctionType, CodeType], supplied: Supplied, moved: Point
    ) -> Point | None:
        self._watcher.start(supplied, self._patience)
        try:
            with running(codes):
                gradients = self.author(moved)
        except (Exception, TooLongToWatch):  # most changes do not even fit the shapes
            return None
        return gradients if gradients.keys() == self.author.names else None


class Allowance:
    """Some seconds of this thread's own processor time, so that a busy machine finds as much."""

    def __init__(self, seconds: float) -> None:
        self._end = clock() + seconds

    def __bool__(self) -> bool:
        return clock() < self._end

    @property
    def left(self) -> float:
        return max(self._end - clock(), 0.0)

    def shorten(self, seconds: float) -> None:
        self._end = min(self._end, clock() + seconds)
