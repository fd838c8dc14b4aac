"""What one plain run of the backward code computed, and from what."""

import ast
import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from gradviz.base.reach.users import is_users_class
from gradviz.checking.numeric.ladder import Vector

_MOST_EVENTS, _MOST_BYTES = 40_000, 300_000_000
_TURNS_KEPT = 40  # of an array that a loop writes to; after these, only its last state is kept
_NUMBERS = (np.ndarray, np.generic, float, int)

Key = tuple[Any, ...]


class TooLongToWatch(BaseException):
    """Not an Exception, so that the user's own `except` lets it through."""


class Spot(NamedTuple):
    """A place in the code where a value is made.

    It is "stored" in a variable, "updated" in place, "returned", "passed" on within its statement,
    or used to "steer" a branch or a loop.
    """

    key: Key  # the same after the statement has been changed
    statement: ast.stmt
    scope: ast.FunctionDef
    kind: Literal["stored", "updated", "returned", "passed", "steer"]
    label: str  # the variable, or else the expression
    is_move: bool  # it only reads a value, or a part of one
    under: Key | None  # the branch or loop that it is in
    is_argument: bool = False  # a variable that is handed to one of the user's functions


@dataclass(eq=False)
class Event:
    """One value, made at a Spot."""

    spot: Spot
    turn: int
    number: int
    value: Vector | None  # a copy; None if it is not numbers
    sources: list["Event"]
    caller: ast.stmt | None  # the statement that called its function
    is_supplied: bool = False  # then its value says nothing of its sources


@dataclass
class Variable:
    """What was seen of a name, or of an expression such as `self.x` or `hs[t]`."""

    first: Any
    shapes: set[tuple[int, ...]] = field(default_factory=set)


@dataclass
class _Open:
    """A statement or an expression that is being evaluated."""

    statement: ast.stmt
    since: int
    sources: list[Event] = field(default_factory=list)
    arrays: list[tuple[str, Vector, Vector]] | None = None  # what a call may write to, with copies


class Watcher:
    """Hears from the hooks that hooks.py puts into the code.

    `supplied` holds, for some Spots, the values to use in place of the code's own, turn by turn.
    """

    def __init__(self) -> None:
        self.start({})

    def start(
        self, supplied: Mapping[Key, Sequence[Vector | None]], seconds: float = math.inf
    ) -> None:
        self.supplied, self._deadline = supplied, time.monotonic() + seconds
        self.events: list[Event] = []
        self.variables: dict[ast.FunctionDef, dict[str, Variable]] = defaultdict(dict)
        self._turns: Counter[Key] = Counter()
        self._open: list[_Open] = []
        self._bytes = 0
        # Each holds its object too, so that the id is not given to another.
        self._made: dict[int, tuple[Event, Any]] = {}
        self._written: dict[int, tuple[Event, Any]] = {}
        self._named: dict[tuple[ast.FunctionDef, str], tuple[Event, Any]] = {}
        self._steering: dict[Key | None, Event] = {}

    def supply(self, spot: Spot, value: Any) -> Any:
        turn, values = self._turns[spot.key], self.supplied.get(spot.key, ())
        self._turns[spot.key] += 1
        if turn >= len(values) or (new := values[turn]) is None:
            return value
        if spot.kind == "updated" and isinstance(value, np.ndarray):
            value[...] = new
            return value
        return new.copy()[()]

    def begin(self, statement: ast.stmt) -> int:
        self._open.append(_Open(statement, len(self.events)))
        return len(self._open) - 1

    def begin_call(self, statement: ast.stmt) -> None:
        self._open.append(_Open(statement, len(self.events), arrays=[]))

    def finish(self) -> None:
        self._open.pop()

    def finish_call(self, spot: Spot) -> None:
        """After a statement such as `np.add.at(dW, ...)`."""
        for label, array, before in self._open[-1].arrays or ():
            last = self._written.get(id(_base(array)))
            is_known = last is not None and last[0].number >= self._open[-1].since
            if not is_known and not np.array_equal(array, before):
                self.store(spot._replace(key=(*spot.key[:-1], label), label=label), array)
        self.finish()

    def load(self, scope: ast.FunctionDef, text: str, is_whole: bool, value: Any) -> Any:
        """`is_whole`: it is not just the container in `cache[0]` or `self.x`."""
        self.note(scope, text, value)
        if self._open:
            top, named = self._open[-1], self._named.get((scope, text))
            if named is not None and named[1] is value:
                is_container = isinstance(value, (list, tuple, dict))
                top.sources += [] if is_container and not is_whole else [named[0]]
            elif made := self._made.get(id(value)):
                top.sources.append(made[0])
            if isinstance(value, np.ndarray):
                if written := self._written.get(id(_base(value))):
                    top.sources.append(written[0])
                if top.arrays is not None:
                    top.arrays.append((text, value, value.copy()))
            elif is_whole and type(value) in (list, tuple) and len(value) <= 1000:
                top.sources += [self._made[id(v)][0] for v in value if id(v) in self._made]
        return value

    def note(self, scope: ast.FunctionDef, text: str, value: Any) -> None:
        variables = self.variables[scope]
        if text not in variables:
            variables[text] = Variable(value.copy() if type(value) is np.ndarray else value)
            for part, held in _held(text, value):
                self.note(scope, part, held)
        if isinstance(value, _NUMBERS):
            variables[text].shapes.add(getattr(value, "shape", ()))

    def end(self, spot: Spot, depth: int, value: Any) -> Any:
        """After an expression."""
        del self._open[depth + 1 :]  # what an exception left open
        value, event = self._event(spot, value)
        self.finish()
        if spot.kind == "steer":
            self._steering[spot.key] = event
            return value
        if self._open:
            self._open[-1].sources.append(event)
        if spot.is_argument and type(value) is np.ndarray:
            value = value.view()  # so that what the function reads is this, and not the variable
        if _has_identity(value) and (spot.kind == "returned" or id(value) not in self._made):
            self._made[id(value)] = event, value
        return value

    def store(self, spot: Spot, value: Any) -> Any:
        """After an assignment."""
        value, event = self._event(spot, value)
        self.note(spot.scope, spot.label, value)
        if spot.kind == "updated" and isinstance(value, np.ndarray):
            last = self._written.get(id(_base(value)))
            if last is not None and last[0].turn > _TURNS_KEPT and last[0].value is not None:
                self._bytes -= last[0].value.nbytes
                last[0].value = None
            self._written[id(_base(value))] = event, value
        elif spot.label.isidentifier():
            self._named[spot.scope, spot.label] = event, value
        is_new = id(value) not in self._made or not spot.label.isidentifier()
        if _has_identity(value) and is_new:
            self._made[id(value)] = event, value
        return value

    def store_part(self, spot: Spot, part: Any, whole: Vector) -> None:
        """After `dx[t], dh = step(...)`, where `dx` takes only one of the things that were made."""
        top = self._open[-1]
        everything = top.sources
        made = [s for e in everything if e.value is None for s in e.sources] + everything
        values = {e: e.value for e in made if e.number >= top.since and e.value is not None}
        if same := [e for e, x in values.items() if np.array_equal(x.ravel(), np.ravel(part))]:
            top.sources = [*same, *(e for e in everything if e.number < top.since)]
        self.store(spot, whole)
        top.sources = everything

    def keep_time(self) -> None:
        """A changed statement may keep a loop from ending, even a `for` over a list that grows."""
        if time.monotonic() > self._deadline:
            raise TooLongToWatch

    def turn_of_loop(self, spot: Spot, name: str, value: Any) -> None:
        self.note(spot.scope, name, value)
        if id(value) not in self._made:
            self._named[spot.scope, name] = self._steering[spot.key], value

    def _event(self, spot: Spot, value: Any) -> tuple[Any, Event]:
        top, turn = self._open[-1], self._turns[spot.key]
        sources, made = top.sources, self._made.get(id(value))
        if made is not None and made[0].number >= top.since and spot.kind != "updated":
            sources = [made[0]]  # one of the several things that a call returned
            if written := self._written.get(id(_base(value))):
                sources.append(written[0])
        if spot.under in self._steering:
            sources = [*sources, self._steering[spot.under]]
        supplied = self.supplied.get(spot.key, ())
        value = self.supply(spot, value)
        numbers = np.array(value) if isinstance(value, _NUMBERS) else None
        if numbers is not None and numbers.dtype.kind not in "fiub":
            numbers = None
        caller = next(
            (o.statement for o in self._open[::-1] if o.statement is not top.statement), None
        )
        event = Event(spot, turn, len(self.events), numbers, [*dict.fromkeys(sources)], caller)
        event.is_supplied = turn < len(supplied) and supplied[turn] is not None
        self.events.append(event)
        self._bytes += 0 if numbers is None else numbers.nbytes
        if len(self.events) > _MOST_EVENTS or self._bytes > _MOST_BYTES:
            raise TooLongToWatch
        return value, event


def ancestors(events: Iterable[Event], surely: bool = False) -> set[Event]:
    """These, and all that they were computed from.

    A turn of `for g in (dq, dk)` need not use all that the loop runs over, and a supplied value
    uses nothing: `surely` omits those.
    """
    found = [*events]
    seen = set(found)
    for event in found:  # the list grows as we go
        is_loop = event.spot.kind == "steer" and isinstance(event.spot.statement, ast.For)
        if surely and (is_loop or event.is_supplied):
            continue
        new = [source for source in event.sources if source not in seen]
        seen.update(new)
        found += new
    return seen


def is_same(a: Vector | None, b: Vector | None, rtol: float = 0) -> bool:
    if a is None or b is None or a.size != b.size:
        return a is b
    if not rtol:
        same_type = a.dtype == b.dtype
        return a.tobytes() == b.tobytes() if same_type else np.array_equal(a.ravel(), b.ravel())
    a, b = a.ravel().astype(float), b.ravel().astype(float)
    return bool(np.linalg.norm(a - b) <= rtol * np.linalg.norm(b) + 1e-14)


def is_alike(a: Vector | None, b: Vector | None, rtol: float) -> bool:
    if a is None or b is None:
        return a is b
    return a.shape == b.shape and (is_same(a, b) or is_same(a, b, rtol))


def _has_identity(value: Any) -> bool:
    """Python shares its small integers, so those are followed by name alone."""
    return isinstance(value, (np.ndarray, float))


def _base(array: Any) -> Any:
    while isinstance(getattr(array, "base", None), np.ndarray):
        array = array.base
    return array


def _held(text: str, value: Any) -> list[tuple[str, Any]]:
    """The numbers in a dict or an object, which the code could have used although it does not."""
    parts: Iterable[tuple[str, Any]] = ()
    if type(value) is dict and len(value) <= 50:
        parts = ((f"{text}[{key!r}]", part) for key, part in value.items() if type(key) is str)
    elif is_users_class(type(value)):
        parts = ((f"{text}.{key}", part) for key, part in getattr(value, "__dict__", {}).items())
    return [(name, part) for name, part in parts if isinstance(part, _NUMBERS)]
