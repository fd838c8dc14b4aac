"""The right gradients, to hold any number of guesses against: at the point, and at a second."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

import numpy as np

from gradviz.checking.claims.claim import Claim
from gradviz.checking.claims.links import rounding
from gradviz.checking.numeric.clues import Clues
from gradviz.checking.numeric.ladder import Ladder, Section, Vector
from gradviz.checking.numeric.problem import SUM, flat, nearby
from gradviz.checking.verdict.outcome import Outcome
from gradviz.tracing.subjects.subject import Point
from gradviz.tracing.trace import Trace


class AtPoint:
    """They are the engine's where a Trace can be believed, and else finite differences'."""

    def __init__(self, claim: Claim, point: Point, trace: Trace | None, rtol: float) -> None:
        self.claim, self.point, self.trace = claim, point, trace
        self.rtol = max(rtol, 1e-4 if claim.problem.is_single else 1e-9)
        self.nodes = dict(zip(point, trace.wrt, strict=True)) if trace else {}
        self._clues: dict[str, Clues] = {}

    @cached_property
    def floors(self) -> dict[int, float]:
        return rounding(self.trace, self.claim.problem.is_single) if self.trace else {}

    def wrong(self, gradients: Point) -> list[str]:
        """The names of those that are not right."""
        return [name for name, value in gradients.items() if not self._fits(name, value)]

    def _fits(self, name: str, value: Vector) -> bool:
        clues = self.clues(name)
        if value.size == self.point[name].size == 1:
            value = value.reshape(clues.shape)
        return clues.fit(value) or (value.shape == clues.shape and not len(clues.expected))

    def clues(self, name: str) -> Clues:
        if name not in self._clues:
            self._clues[name] = self._found(name)
        return self._clues[name]

    def exact(self, name: str) -> Vector | None:
        """The whole of one gradient, if it is known."""
        if self.trace is None:
            return None
        node = self.trace[self.nodes[name]]
        return np.zeros(node.shape) if node.grad is None else np.asarray(node.grad)

    def _found(self, name: str) -> Clues:
        if self.trace is None:
            return self._measured(name)
        return Clues.exact(self.exact(name), self.rtol, self.floors.get(self.nodes[name], 0.0))

    def _measured(self, name: str) -> Clues:
        """The slopes along a few random directions."""
        problem, x = self.claim.problem, self.point[name]
        sizes = np.maximum(np.abs(x), np.median(np.abs(x)) or 1.0)
        draws = np.random.default_rng(3).uniform(-1, 1, (min(x.size, 4), *x.shape))
        directions = (draws + np.sign(draws)) * sizes / 2
        start, weights = flat(problem.evaluate(self.point)), problem.rows[SUM].weights[None]

        def slope(direction: Vector) -> tuple[float, float]:
            def change(t: float) -> tuple[Vector, Vector]:
                value = np.full_like(start, np.nan)
                with suppress(Exception):  # outside its domain
                    value = flat(problem.evaluate({**self.point, name: x + t * direction}))
                return weights @ (value - start), np.abs(weights) @ np.abs(value)

            found = Ladder(Section(change, 0.0, 1.0, 1.0, problem.epsilon)).settle()
            return found.slope[0], np.inf if found.trouble else found.error[0] + abs(found.gap[0])

        slopes, errors = np.array([slope(direction) for direction in directions]).T
        is_known = np.isfinite(errors)
        rows, slopes = directions.reshape(len(directions), -1)[is_known], slopes[is_known]
        tolerance = 2 * errors[is_known] + self.rtol * np.abs(slopes).max(initial=0)
        return Clues(x.shape, lambda gradient: rows @ np.ravel(gradient), slopes, tolerance)


class Answers(AtPoint):
    """At the point of the check itself."""

    def __init__(self, claim: Claim, outcome: Outcome) -> None:
        trace = claim.trace if _engine_is_right(outcome) else None
        super().__init__(claim, claim.problem.point, trace, outcome.rtol)
        self.outcome, self.loss = outcome, claim.problem.outputs[0]

    def wrong(self, gradients: Point) -> list[str]:
        return [] if self.outcome.verdict == "pass" else super().wrong(gradients)

    def _found(self, name: str) -> Clues:
        if self.trace is None and len((clues := self.outcome.clues(name, SUM)).expected):
            return clues
        return super()._found(name)

    @cached_property
    def elsewhere(self) -> AtPoint | None:
        """A point nearby. None if the gradient was given as numbers, which hold only here."""
        return self._first_of(nearby(self.point))

    @cached_property
    def shuffled(self) -> AtPoint | None:
        """A point far off, with each array's entries in another order: signs and masks differ."""
        rng, arrays = np.random.default_rng(5), self.point.items()
        return self._first_of([{k: rng.permutation(x.ravel()).reshape(x.shape) for k, x in arrays}])

    def _first_of(self, points: Iterable[Point]) -> AtPoint | None:
        claim = self.claim
        for point in points if claim.author else ():
            with suppress(Exception):  # the function need not accept it
                if np.isfinite(flat(claim.problem.evaluate(point))).all():
                    return AtPoint(claim, point, self.trace and claim.trace_at(point), self.rtol)
        return None


def _engine_is_right(outcome: Outcome) -> bool:
    """Can the engine's steps serve as the model answer?"""
    if outcome.autodiff is None or not np.isfinite(outcome.autodiff).all():
        return False
    gradients = outcome.problem.split(outcome.autodiff)
    clues = {name: outcome.clues(name, SUM) for name in gradients}
    return all(not len(c.expected) or c.fit(gradients[name]) for name, c in clues.items())
