"""Every number that a right backward pass may compute on its way, taken from the Trace."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from gradviz.checking.claims.fused import fused
from gradviz.checking.claims.links import edges_of
from gradviz.checking.numeric.ladder import Vector
from gradviz.tracing.trace import Trace

_LONGEST_CHAIN = 8  # of the elementwise operations in one local derivative, as in a sigmoid
_MOST_ENTRIES, _MOST_SORTED = 10_000_000, 1_000_000


class Truth(NamedTuple):
    value: Vector
    role: Literal["value", "gradient", "local"]
    node: int
    user: int | None = None  # the node that it comes back from, if that is just one
    is_telling: bool = True  # as against a forward value, or a sum that is not yet complete
    is_inner: bool = False  # of a value inside a sigmoid or softmax, which few would write down
    is_row: bool = False  # one example's part of a batch
    is_share: bool = False  # of a gradient that gathers several


class Match(NamedTuple):
    truth: Truth
    scale: float
    is_turned: bool = False  # a square matrix that is the truth's transpose

    @property
    def is_whole(self) -> bool:
        return abs(self.scale - 1) < 1e-3


class Truths:
    """A *family* holds those that one place in the forward code makes, turn after turn, in the
    order of the backward pass. `sites` says, for each node, what that place is.

    The backward code may take an example at a time where the forward code takes all at once. So
    `loops` has a size and a number of turns for each value that it makes in a loop, and the rows of
    a truth that fits those are a family too.
    """

    def __init__(
        self,
        trace: Trace | None,
        sites: Sequence[Hashable],
        batches: Iterable[int],
        loops: Container[tuple[int, int]],
        rtol: float,
    ) -> None:
        self.trace, self.rtol = trace, rtol
        self.scales = [1, *sorted({*batches, *_divisors(trace)} - {0, 1})]
        self._by_size: dict[int, list[Truth]] = defaultdict(list)
        self._units: dict[int, tuple[list[Truth], Vector, Vector]] = {}
        self._matches: dict[int, Match | None] = {}
        self.steps_back = cache(self._steps_back)
        families: dict[Hashable, list[Truth]] = defaultdict(list)
        room = _MOST_ENTRIES
        edges = [] if trace is None else edges_of(trace)
        outer = {edge.node for edge in fused(trace, edges, ())} if trace else set()
        # Those that leave their line have a name, and right code tends to name their gradients too.
        steps = trace.steps if trace else ()
        self.named = {
            s.parent for s in steps if trace and trace[s.parent].line != trace[s.node].line
        }
        self._inner = {edge.node for edge in edges} - outer
        for truth, keys in _truths(trace, sites) if trace is not None else ():
            ends = (truth.node, truth.user if truth.role == "local" else None)
            truth = truth._replace(is_inner=not self._inner.isdisjoint(ends))
            if (room := room - truth.value.size) < 0:
                break
            self._by_size[truth.value.size].append(truth)
            for key in keys:
                families[key].append(truth)
            for rows in _in_turns(truth, loops) if keys else ():
                self._by_size[rows[0].value.size] += rows
                families[id(rows[0])] = rows
        self._families: dict[int, list[tuple[list[Truth], int]]] = defaultdict(list)
        for family in {tuple(map(id, each)): each for each in families.values()}.values():
            for place, truth in enumerate(family):
                self._families[id(truth)].append((family, place))

    def families_of(self, truth: Truth) -> list[tuple[list[Truth], int]]:
        """Each with the truth's place in it."""
        return self._families[id(truth)]

    def alike(self, value: Vector) -> tuple[list[Truth], Vector]:
        """Those of its size, and the cosine of its angle with each, whatever the sign."""
        if value.size not in self._by_size:
            return [], np.zeros(0)
        truths, rows, squares = self._rows(value.size)
        v = np.ravel(value).astype(float)
        return truths, np.nan_to_num(np.abs(rows @ v) / np.sqrt(squares * (v @ v)), posinf=0)

    def is_usual(self, match: Match) -> bool:
        """Many courses leave the division by the batch size to the end."""
        scales = self.scales if match.truth.role == "gradient" else [1]
        is_near = (abs(match.scale - scale) <= 10 * self.rtol * scale for scale in scales)
        return not match.is_turned and any(is_near)

    def is_a_value(self, value: Any) -> bool:
        """Is it one that the forward pass computes?"""
        truths = (t for t in self._by_size.get(value.size, ()) if t.role == "value")
        return any(np.array_equal(t.value.ravel(), value.ravel()) for t in truths)

    def is_a_piece(self, value: Vector) -> bool:
        """Are its numbers among the entries of the truths, as those of a loop over entries are?
        In float32 there are too few digits to tell."""
        entries, some = self._entries, np.abs(value[value != 0][:8].astype(float))
        for numbers in (some / scale for scale in self.scales if self.rtol < 1e-5):
            first, last = (np.searchsorted(entries, numbers * (1 + k)) for k in (-1e-10, 1e-10))
            if (first < last).all():
                return True
        return False

    @cached_property
    def _entries(self) -> Vector:
        values = [t.value.ravel() for each in self._by_size.values() for t in each if not t.is_row]
        return np.sort(np.abs(np.concatenate([[], *values])[:_MOST_SORTED]))

    def _steps_back(self, nodes: frozenset[int]) -> dict[int, int]:
        """How far behind these, or behind the outputs, the nearest nodes lie."""
        if self.trace is None:
            return {}
        found = dict.fromkeys(nodes or self.trace.outputs, 0)
        for k in range(max(found), max(min(found) - 300, -1), -1):
            for parent in self.trace[k].parents if k in found else ():
                steps = found[k] + (parent not in self._inner)
                found[parent] = min(found.get(parent, steps), steps)
        return found

    def match(self, value: Vector) -> Match | None:
        """The truth that this is a multiple of, in any shape or transposed; an exact one first."""
        key = hash(value.tobytes())
        if key not in self._matches:
            self._matches[key] = self._match(value)
        return self._matches[key]

    def _match(self, value: Vector) -> Match | None:
        v = np.ravel(value).astype(float)
        length = np.linalg.norm(v)
        if not 0 < length < np.inf or v.size not in self._by_size:
            return None
        truths, rows, squares = self._rows(v.size)
        scales = rows @ v / squares
        near = np.flatnonzero(np.abs(scales) * np.sqrt(squares) > (1 - 1e-4) * length)
        is_plain = np.ptp(np.abs(v)) <= self.rtol * length  # then any multiple would be chance
        if is_plain:
            near = near[np.isclose(scales[near, None], self.scales, 10 * self.rtol, 0).any(axis=1)]
        found = []
        for k in near:
            shape = truths[k].value.shape
            is_turned = k > 0 and truths[k - 1] is truths[k] and shape[0] == shape[1]
            match = Match(truths[k], float(scales[k]), bool(is_turned))
            match = match._replace(scale=1.0) if is_plain and not self.is_usual(match) else match
            if np.linalg.norm(v - match.scale * rows[k]) <= self.rtol * length:
                found.append(match)
                if not any(self._oddness(match)):
                    break
        return min(found, key=self._oddness, default=None)

    def _oddness(self, match: Match) -> tuple[bool, ...]:
        """The slope of one example's loss is also its gradient, before the mean is taken."""
        return not self.is_usual(match), match.truth.role == "local", not match.is_whole

    def _rows(self, size: int) -> tuple[list[Truth], Vector, Vector]:
        if size not in self._units:
            pairs = [
                (truth, np.ravel(value))
                for truth in self._by_size[size]
                for value in (
                    [truth.value, truth.value.T] if truth.value.ndim == 2 else [truth.value]
                )
            ]
            rows = np.array([row for _, row in pairs])
            self._units[size] = [t for t, _ in pairs], rows, np.einsum("ij,ij->i", rows, rows)
        return self._units[size]


def _truths(trace: Trace, sites: Sequence[Hashable]) -> Iterator[tuple[Truth, list[Hashable]]]:
    """Each with the keys of its families. Gradients come first, so that they win a tie."""
    into = defaultdict(list)
    for step in trace.steps:
        into[step.parent].append(step)
    for node in reversed(trace.nodes):
        steps = into[node.id]
        if node.grad is not None:
            keys: list[Hashable] = [sites[node.id]]
            # One helper may serve layers that the forward pass writes out one by one.
            keys += [node.operation] if node.operation else []
            for step in steps[-1:]:
                users = (sites[step.node], trace[step.node].operation)
                keys += [("all of", user, step.operand, node.kind) for user in users]
            user = steps[0].node if len(steps) == 1 else None
            yield Truth(np.asarray(node.grad, float), "gradient", node.id, user), keys
    for step in trace.steps:
        key, share = (sites[step.node], step.operand), np.asarray(step.contribution, float)
        truth = Truth(share, "gradient", step.parent, step.node)
        yield truth._replace(is_share=len(into[step.parent]) > 1), [("share", *key)]
        if step.local is not None and np.size(step.upstream) > share.size:  # before it is summed
            spread = np.asarray(step.upstream * step.local, float)
            yield truth._replace(value=spread, is_share=True), [("spread", *key)]
        if 2 < len(into[step.parent]) <= 50:
            yield Truth(np.asarray(step.total, float), "gradient", step.parent, None, False), []
            yield Truth(trace[step.parent].grad - share, "gradient", step.parent, None, False), []
    for parent, steps in into.items():  # what one line of the forward code sends back in all
        by_line = defaultdict(list)
        for step in steps if len(steps) > 2 else ():
            by_line[trace[step.node].line].append(np.asarray(step.contribution, float))
        for part in map(sum, by_line.values()) if len(by_line) > 1 else ():
            yield Truth(np.asarray(part), "gradient", parent, None, False), []
            yield Truth(np.asarray(trace[parent].grad - part), "gradient", parent, None, False), []
    values = [np.asarray(node.value, float) for node in trace.nodes]
    forward = {hash(value.tobytes()) for value in values}
    for (end, start), local in reversed(_local_derivatives(trace).items()):
        keys = [("local", sites[end], sites[start]), ("local", sites[end], end - start)]
        # The other factor of a product is a forward value, and a sum's slope tells nothing.
        if hash(local.tobytes()) not in forward and (local != 1).any():
            yield Truth(local, "local", start, end), keys
    for k in reversed(range(len(values))):
        yield Truth(values[k], "value", k, None, False), [("value", sites[k])]


def _divisors(trace: Trace | None) -> list[int]:
    """The whole number that the loss is divided by in its last steps."""
    last = trace.nodes[-4:] if trace else []
    slopes = [abs(float(n.grad)) for n in last if n.operation and n.shape == () and n.grad]
    return [round(1 / s) for s in slopes if s > 1e-6 and abs(1 / s - round(1 / s)) < 1e-9]


def _in_turns(truth: Truth, loops: Container[tuple[int, int]]) -> Iterator[list[Truth]]:
    value = truth.value
    for axis, count in enumerate(value.shape[:2] if value.ndim > 1 else ()):
        if 1 < count < value.size and (value.size // count, count) in loops:
            yield [truth._replace(value=row, is_row=True) for row in np.moveaxis(value, axis, 0)]


def _local_derivatives(trace: Trace) -> dict[tuple[int, int], Vector]:
    """d end / d start, entry by entry, wherever only elementwise operations lie between."""
    slopes: dict[int, dict[int, Vector]] = defaultdict(dict)
    for step in reversed(trace.steps):
        shape = trace[step.node].shape
        if step.local is None or trace[step.parent].shape != shape:
            continue
        local, found = np.broadcast_to(step.local, shape).astype(float), slopes[step.node]
        behind = sorted(slopes[step.parent].items(), reverse=True)[: _LONGEST_CHAIN - 1]
        for start, slope in [(step.parent, 1.0), *behind]:
            found[start] = np.asarray(found.get(start, 0.0) + local * slope)
    return {(end, start): slope for end in sorted(slopes) for start, slope in slopes[end].items()}
