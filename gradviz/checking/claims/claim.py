"""A gradient written by hand, and the Problem that it poses."""

import re
from collections.abc import Callable, Hashable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from gradviz.base.errors import ArgumentError, GraphError, RuleError, ShapeError
from gradviz.checking.claims.author import Author, in_own_types
from gradviz.checking.claims.forms import (
    SEQUENCES,
    by_argument,
    is_one,
    left_over,
    miscounted,
    numbers,
)
from gradviz.checking.claims.keys import flattened, gradients_in, variable_among
from gradviz.checking.claims.links import rounding
from gradviz.checking.claims.stumbles import with_shapes_noted
from gradviz.checking.claims.traced import MOST_NODES, TOO_LONG, traced
from gradviz.checking.claims.witness import unwitnessed
from gradviz.checking.numeric.ladder import Vector
from gradviz.checking.numeric.problem import (
    Function,
    Problem,
    Total,
    flat,
    graph_functions,
    output_rows,
)
from gradviz.engine.transforms.trees import leaves
from gradviz.tracing.subjects.function import FunctionSubject
from gradviz.tracing.subjects.printing import unheard
from gradviz.tracing.subjects.subject import GraphSubject, Point, Subject
from gradviz.tracing.trace import Trace


class Reading(NamedTuple):
    """One way to understand a call of `check`."""

    subject: FunctionSubject  # its function returns just the outputs
    gradient: Callable[..., Any] | None  # takes the same arguments; None if it is `given`
    given: Any = None
    has_wrt: bool = False
    dout: Any = None
    was_single: bool = False  # were some arguments float32, before they were promoted?
    owners: tuple[str, ...] = ()  # the arguments that the gradients belong to, if not the first
    notes: tuple[str, ...] = ()
    doubt: str = ""  # why it is no pass even if the numbers agree
    has_momentum: bool = False  # does a layer keep a part of its last gradients?


@dataclass(eq=False)
class Claim:
    problem: Problem
    values: Point  # as they were given
    subject: Subject | None  # the function as a graph, if it can be traced
    dout: list[Vector] | None = None
    plain: FunctionSubject | None = None  # the loss as a function of plain arrays
    author: Author | None = None
    notes: list[str] = field(default_factory=list)
    doubt: str = ""
    keys: Mapping[str, Any] = field(default_factory=dict)  # what the user calls each gradient
    is_in_order: bool = False  # were the gradients given by position, and not by name?
    has_momentum: bool = False
    unchecked: list[str] = field(default_factory=list)  # the float arguments that have no gradient

    @cached_property
    def trace(self) -> Trace | None:
        return self.trace_of(self.subject)

    def trace_of(self, subject: Subject | None) -> Trace | None:
        if subject is not None and self.dout is not None:
            subject = subject.with_dout(self.dout if self.dout[1:] else self.dout[0])
        try:
            return None if subject is None else subject.trace()
        except RuleError:
            return None

    def trace_at(self, point: Point) -> Trace | None:
        """From a new run of the function, which may take other branches there."""
        assert self.plain is not None
        args = self.plain.call(in_own_types(self.plain, point), lambda *args: args)
        moved = self.plain.variant(args=args)
        return self.trace_of(traced(moved, self.problem.evaluate(point))[0])

    @cached_property
    def autodiff(self) -> Vector | None:
        if (trace := self.trace) is None:
            return None
        nodes = [trace[k] for k in trace.wrt]
        return flat([np.zeros(node.shape) if node.grad is None else node.grad for node in nodes])

    @cached_property
    def sites(self) -> list[Hashable]:
        """For each node of the Trace, the place in the code that made it."""
        nodes = self.subject.record()[0].nodes if self.subject else []
        return [(node.site, node.op) if node.op else node for node in nodes]

    @property
    def may_pass(self) -> bool:
        """A quick look, which spares finite differences for most readings that are not meant."""
        problem, right = self.problem, self.autodiff
        if right is None or len(problem.rows) > 1 or not np.isfinite(right).all():
            return not problem.misshapen
        apart = np.abs(problem.claims[0] - right) - problem.floor
        return bool(apart.max(initial=0) <= 0.1 * np.abs(right).max(initial=0))

    def finished(self) -> "Claim":
        """Tell the Problem what the Trace knows: how much is rounding, and where to look."""
        problem, trace = self.problem, self.trace
        if trace is None or self.autodiff is None or len(problem.rows) > 1:
            return self
        sizes = [x.size for x in problem.point.values()]
        floors = rounding(trace, problem.is_single)
        problem.floor = np.repeat([floors.get(k, 0.0) for k in trace.wrt], sizes)
        apart = np.abs(problem.claims[0] - self.autodiff) - problem.floor
        apart = np.nan_to_num(apart - 1e-6 * np.abs(self.autodiff))
        spans = [span for span in problem.spans.values() if apart[span].max(initial=0) > 0]
        problem.suspects = [span.start + int(np.argmax(apart[span])) for span in spans]
        return self


def rehearsed(subject: FunctionSubject, function: Callable[..., Any]) -> Any:
    """A run before the variables are known, in which whole numbers stay whole if they can."""
    with unheard():
        with suppress(Exception):
            return subject.variant(wrt=[]).call({}, function)
        return subject.call({}, partial(with_shapes_noted, function))


def claim_of(reading: Reading) -> Claim:
    subject, gradient, has_wrt = reading.subject, reading.gradient, reading.has_wrt

    def read(given: Any) -> Point:
        return by_argument(subject, given, has_wrt, reading.owners) or {}

    given = reading.given if gradient is None else rehearsed(subject, gradient)
    values, others = read(given), left_over(subject, given)
    if not values or (others and gradient is None and not has_wrt):
        # It names values inside the function, or Tensors that the function closes over.
        with suppress(Exception) if values else nullcontext():
            inner = graph_claim(subject, given, reading.dout)
            if len(inner.values) > len(values):
                inner.notes, inner.doubt = [*reading.notes, *inner.notes], reading.doubt
                return inner
    plain = subject.variant(wrt=list(values))
    author = None if gradient is None else Author(plain, gradient, read)
    values = values if author is None else author({})

    def evaluate(moved: Mapping[str, Any]) -> list[Vector]:
        returned = leaves(plain.call(in_own_types(plain, moved)))
        return [numbers(y, "The function's value") for y in returned or [None]]

    with unheard():
        outputs = evaluate({})
    graph, untraced = traced(plain, outputs)
    point = {name: x.astype(float) for name, x in plain.arguments.items()}
    nodes = graph.record()[0].nodes if graph else []
    is_single = (reading.was_single and gradient is None) or _has_single(
        [*values.values(), *plain.arguments.values(), *(node.value for node in nodes)]
    )
    if _is_single_inside(evaluate, point, values, is_single):
        outputs, is_single = [y.astype(np.float32) for y in outputs], True
    dout = fitted(reading.dout, outputs)
    problem = _problem(point, evaluate, _named(outputs, plain, graph), values, is_single, dout)
    problem.cost = MOST_NODES if untraced == TOO_LONG else max(len(nodes), 1)
    notes = list(reading.notes)
    notes += [f"Not checked, as of no argument: {listed(others)}."] if others else []
    notes += [f"Finite differences judge alone. {untraced}"] if untraced else []
    claim = Claim(problem, values, graph, dout, plain, author, notes, reading.doubt)
    claim.is_in_order, claim.has_momentum = isinstance(given, SEQUENCES), reading.has_momentum
    claim.unchecked = [name for name in subject.arguments if name not in values]
    return claim.finished()


def _named(outputs: list[Vector], plain: FunctionSubject, graph: Subject | None) -> Point:
    """An output that has no name is the `cost` of `compute_cost`, the `J` of `J`, or else `f`."""
    function = "" if plain._line else getattr(plain.function, "__name__", "")
    word = re.search("loss|cost", function.lower())
    name = word[0] if word else function if 0 < len(function) <= 2 else "f"
    if graph is not None and len(outputs) == 1:
        recording = graph.record()[0]
        own = recording.source_names.get(recording.outputs[0], function)
        name = name if own == function else recording.names[recording.outputs[0]].partition("#")[0]
    return {name if len(outputs) == 1 else f"{name}[{k}]": y for k, y in enumerate(outputs)}


def listed(names: list[str], most: int = 6) -> str:
    *first, last = names if len(names) <= most else [*names[:most], f"{len(names) - most} more"]
    return f"{', '.join(first)} and {last}" if first else last


def _has_single(arrays: list[Any]) -> bool:
    return any(getattr(array, "dtype", None) in ("f2", "f4") for array in arrays)


def _is_single_inside(evaluate: Function, point: Point, values: Point, is_single: bool) -> bool:
    """`loss.item()` of a float32 tensor is a Python float, but never has more than 24 bits."""

    def is_short(arrays: list[Any]) -> bool:
        return np.array_equal(flat(arrays), flat(arrays).astype(np.float32))

    claims = flat(list(values.values()))
    is_round = np.array_equal(claims, claims.astype(np.float16))
    if not (is_single or (is_short([claims]) and not is_round)):
        return False
    with suppress(Exception), unheard():
        moved = [
            {k: x + np.e * h * np.where(x, x, 1) for k, x in point.items()} for h in (1e-3, -1e-4)
        ]
        found = [flat(evaluate(each)) for each in moved]
        return is_short(found) and not np.array_equal(found[0], found[1])
    return False


def fitted(dout: Any, outputs: list[Vector]) -> list[Vector] | None:
    if dout is None:
        return None
    parts = [numbers(part, "dout") for part in (leaves(dout) if outputs[1:] else [dout])]
    if (ours := [p.shape for p in parts]) != (theirs := [y.shape for y in outputs]):
        raise ShapeError(
            f"dout has the shape {', '.join(map(str, ours))}, but the output has "
            f"{', '.join(map(str, theirs))}. Give one number for each of its entries."
        )
    return parts


def graph_claim(subject: Subject, given: Any, dout: Any = None) -> Claim:
    """Gradients of any of the values in a graph."""
    recording, wrt = subject.record()
    if doubt := unwitnessed(subject):
        raise GraphError(doubt)
    keys: list[Any] = []
    if isinstance(given, Mapping) and given:
        known = _floats_by_name(subject)
        if any(variable_among(key, known) for key in flattened(given, known) if key not in known):
            given = flattened(given, known)
            by_name = gradients_in(given, known)
        else:
            by_name = {key: key for key in given}
        wrt = [recording.find([name])[-1] for name in by_name]
        keys, given = [*by_name.values()], [given[key] for key in by_name.values()]
    elif len(wrt) == 1 and is_one(given, wrt[0].value):
        given = [given]
    if not isinstance(given, SEQUENCES) or len(given) != len(wrt) or not wrt:
        raise miscounted(given or () if isinstance(given, Mapping) else given, [*subject.point])
    graph = GraphSubject(recording, wrt)
    if len(graph.point) < len(wrt):
        raise ArgumentError("grad names one value twice. Give each gradient once.")
    pairs = list(zip(graph.point, given, strict=True))
    values = {name: numbers(value, f"The gradient of `{name}`") for name, value in pairs}
    point, evaluate, outputs = graph_functions(graph)
    is_single = any(value.dtype != float for value in graph.point.values())
    upstream = recording.dout if dout is None else fitted(dout, [*outputs.values()])
    problem = _problem(point, evaluate, outputs, values, is_single, upstream)
    problem.cost = len(recording.nodes)
    named = dict(zip(values, keys, strict=False))
    return Claim(
        problem, values, graph, list(upstream) if upstream else None, keys=named
    ).finished()


def _floats_by_name(subject: Subject) -> dict[str, Any]:
    """The values that have a name of their own: `h#1`, `h#2` are no use to one who writes `dh`."""
    recording, wrt = subject.record()
    floats = [node for node in recording.nodes if np.result_type(node.value).kind == "f"]
    found = {recording.names[node]: node.value for node in floats}
    return found | {recording.names[node]: node.value for node in wrt}


def _problem(
    point: Point,
    evaluate: Function,
    outputs: dict[str, Vector],
    values: Point,
    is_single: bool,
    dout: Any,
) -> Problem:
    """Claims are gradients of the outputs' sum, weighted by `dout`; or else whole Jacobians."""
    arrays = list(outputs.values())
    size, rows = len(flat(arrays)), output_rows(outputs, 48)
    shape = arrays[0].shape if len(arrays) == 1 else (size,)
    is_single = is_single or _has_single(list(values.values()))
    if dout is not None:
        rows = [Total(flat(dout), ("L",), ([np.asarray(part, float) for part in dout],))]
    elif size > 1 and all(values[k].shape == shape + x.shape for k, x in point.items()):
        jacobian = np.hstack([value.reshape(size, -1) for value in values.values()])
        claims = np.array([row.weights for row in rows]) @ jacobian
        return Problem(point, evaluate, arrays, rows, claims, is_single=is_single)
    misshapen = {
        name: value
        for name, value in values.items()
        if value.shape != point[name].shape and not value.size == point[name].size == 1
    }
    claims = flat(
        [np.full(x.shape, np.nan) if k in misshapen else values[k] for k, x in point.items()]
    )
    return Problem(point, evaluate, arrays, rows[:1], claims[None], 1, is_single, misshapen)
