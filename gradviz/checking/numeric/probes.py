"""Compare claimed derivatives with finite differences: entry by entry, or along directions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gradviz.checking.numeric.ladder import Estimate, Ladder, Section, Vector
from gradviz.checking.numeric.problem import SUM, WEIGHTED, Problem, flat

_SMALL = 64  # a variable with at most this many entries is checked entry by entry
_MOST_ENTRIES = 400
_MOST_OPERATIONS = 10_000  # entries times the operations in one evaluation
_SAMPLED = 5


@dataclass(eq=False)
class Probe:
    """The derivative along one direction. Its arrays have one entry for each row."""

    entries: Vector
    direction: Vector
    ladder: Ladder
    estimate: Estimate
    claimed: Vector
    slack: Vector  # what the claim may be off by, through rounding and `rtol`
    blur: float  # how far, along the direction, rounding may have moved the claim's input

    @property
    def is_entry(self) -> bool:
        return len(self.entries) == 1

    @property
    def difference(self) -> Vector:
        return np.asarray(self.claimed - self.estimate.slope)

    @property
    def error(self) -> Vector:
        found = self.estimate
        error = found.error + np.abs(found.gap) + self.blur * found.curvature
        return np.where(np.isnan(error) | bool(found.trouble), np.inf, error)

    @property
    def differs(self) -> Vector:
        # At a kink, conventions may put the claim somewhat outside the two slopes.
        allowed = self.error + self.slack + 10 * np.abs(self.estimate.gap)
        is_lost = ~np.isfinite(self.claimed) & (self.estimate.gap == 0) & self.is_entry
        return np.asarray(np.isfinite(self.error) & ((np.abs(self.difference) > allowed) | is_lost))

    @property
    def is_disputed(self) -> Vector:
        """Are there two slopes, at long and short steps, and does the claim match just one?"""
        found = self.estimate
        is_rival = np.abs(self.claimed - found.rival) <= found.rival_error + self.slack
        return np.asarray(np.where(self.differs, is_rival, found.is_torn & ~is_rival))

    @property
    def is_wrong(self) -> Vector:
        return np.asarray(self.differs & ~self.is_disputed)


class Survey:
    """Every probe of one Problem. Probes come in groups: one variable, or many small ones."""

    def __init__(self, problem: Problem, rtol: float) -> None:
        self.problem = problem
        self.rtol = max(rtol, 1e-4) if problem.is_single else rtol
        self.evaluations = 0
        self.failures: list[Probe] = []  # at most one for each group
        self._rng = np.random.default_rng(0)
        self._weights = np.array([row.weights for row in problem.rows])
        self._sizes = np.abs(self._weights)
        self._epsilon = float(np.finfo(np.float32 if problem.is_single else float).eps)
        self.groups = [(entries, self._probed(entries, whole)) for entries, whole in self._plan()]

    @property
    def probes(self) -> list[Probe]:
        return [probe for _, probes in self.groups for probe in probes]

    def row_to_show(self, probe: Probe) -> int:
        """The row in which a probe's fault is easiest to understand."""
        wrong = probe.is_wrong
        if wrong[SUM] or not wrong.any():
            return SUM
        if not wrong[2:].any():
            return WEIGHTED
        return 2 + int(np.argmax(np.where(wrong, np.abs(probe.difference), 0)[2:]))

    @cached_property
    def _typical(self) -> Vector:
        """For each entry, the usual size of the entries of its variable."""
        sizes = [np.abs(value[value != 0]) for value in self.problem.point.values()]
        medians = [np.median(size) if len(size) else 1.0 for size in sizes]
        return np.repeat(medians, [value.size for value in self.problem.point.values()])

    @cached_property
    def cancelled(self) -> Vector:
        """For each claim, what may be lost by cancellation among terms like its neighbours."""
        sizes = np.abs(np.nan_to_num(self.problem.claims, posinf=0, neginf=0))
        for span in self.problem.spans.values():
            sizes[:, span] = sizes[:, span].max(axis=1, keepdims=True, initial=0)
        sizes *= self._epsilon * (16 if self.problem.is_single else 500)
        return np.asarray(np.maximum(sizes, self.problem.floor))

    def _plan(self) -> list[tuple[Vector, bool]]:
        spans = [
            np.arange(s.start, s.stop) for s in self.problem.spans.values() if s.stop > s.start
        ]
        small = [entries for entries in spans if len(entries) <= _SMALL]
        large = [(entries, False) for entries in spans if len(entries) > _SMALL]
        most = np.clip(_MOST_OPERATIONS // self.problem.cost, 16, _MOST_ENTRIES)
        if sum(map(len, small)) <= most:
            groups = [(entries, True) for entries in small] + large
        else:
            groups = [(np.concatenate(small), False), *large]
        return sorted(groups, key=lambda group: group[0][0])

    def _probed(self, entries: Vector, is_whole: bool) -> list[Probe]:
        probes = [self._entry(entry) for entry in (entries if is_whole else self._sample(entries))]
        failure = self._confirmed(probes)
        if not is_whole:
            directions = self._directions(entries)
            probes += directions
            if failure is None:
                failure = self._confirmed(directions)
                if suspect := failure or next(filter(self._is_off, directions), None):
                    probes.append(self._narrowed(suspect))
                    failure = self._confirmed(probes[-1:]) or failure
        self.failures += [failure] if failure else []
        return probes

    def _sample(self, entries: Vector) -> Vector:
        """Some entries at random, the largest, the suspects, and the first that is not finite."""
        claims = self.problem.claims[self.problem.main_row, entries]
        drawn = self._rng.choice(entries, _SAMPLED - 1, replace=False)
        largest = np.argmax(np.abs(np.nan_to_num(claims)))
        odd = (
            entries[~np.isfinite(claims)][:1],
            entries[np.isin(entries, self.problem.suspects)][:8],
        )
        return np.unique(np.r_[drawn, entries[largest], *odd])

    def _directions(self, entries: Vector) -> list[Probe]:
        x, claim = self.problem.x[entries], self.problem.claims[self.problem.main_row, entries]
        scale = np.maximum(np.abs(x), self._typical[entries])
        probes: list[Probe] = []
        clear = 0
        while clear < 2 and len(probes) < 4:  # one that a kink has spoilt is drawn again
            draw = self._rng.uniform(0.5, 1, len(x)) * self._rng.choice([-1, 1], len(x))
            probes.append(self._along(entries, scale * draw))
            clear += self.is_resolved(probes[-1], self.size(probes[-1]))
        # Along these two, a small common factor and a small regulariser add up, entry on entry.
        for direction in (scale * np.sign(np.nan_to_num(claim)), x):
            probes += [self._along(entries, direction)] if direction.any() else []
        return probes

    def _is_off(self, probe: Probe) -> bool:
        """Is there a clear difference, though under `rtol`? It may all come from one entry."""
        lost = _norm(self.cancelled[SUM, probe.entries] * probe.direction)
        return bool(abs(probe.difference[SUM]) > 2 * (probe.error[SUM] + lost))

    def _narrowed(self, probe: Probe) -> Probe:
        """The entry that bisection finds to be most at fault."""
        row = self.row_to_show(probe)
        entries, direction, difference = probe.entries, probe.direction, probe.difference[row]
        while len(entries) > 1:
            middle = len(entries) // 2
            first = self._along(entries[:middle], direction[:middle]).difference[row]
            is_first = abs(first) >= abs(difference - first)
            half = slice(middle) if is_first else slice(middle, None)
            entries, direction = entries[half], direction[half]
            difference = first if is_first else difference - first
        return self._entry(entries[0])

    def _confirmed(self, probes: list[Probe]) -> Probe | None:
        """The worst probe that is still wrong when every step has been tried."""

        def badness(probe: Probe) -> tuple[bool, float]:
            row = self.row_to_show(probe)
            return row == SUM, float(np.nan_to_num(abs(probe.difference[row]), nan=np.inf))

        for probe in sorted((p for p in probes if p.is_wrong.any()), key=badness, reverse=True):
            probe.estimate = probe.ladder.exhaust(probe.is_wrong)
            if probe.is_wrong.any():
                return probe
        return None

    def size(self, probe: Probe) -> float:
        """What a derivative along such a direction usually comes to."""
        claims = self.problem.claims[self.problem.main_row, probe.entries]
        return float(_norm(np.nan_to_num(claims * probe.direction, posinf=0, neginf=0)))

    def is_resolved(self, probe: Probe, size: float) -> bool:
        """Would an error of 0.01% of `size` have shown? In float32, 0.2% is all there is to see."""
        row, is_single = self.problem.main_row, self.problem.epsilon > 1e-10
        # A gradient of zero has no size of its own. The slope one step away stands in for it.
        size = max(size, 1e-3 * np.nan_to_num(probe.estimate.secant[row], posinf=0))
        return bool(probe.error[row] <= max(1e-3 if is_single else 4e-5, self.rtol / 2) * size)

    def _entry(self, entry: int) -> Probe:
        x = float(self.problem.x[entry])
        size = abs(x) if abs(x) > 1e-290 else float(max(self._typical[entry], 1e-290))
        return self._measured(np.array([entry]), np.ones(1), x, size, max(size, 1.0))

    def _along(self, entries: Vector, direction: Vector) -> Probe:
        longest = float(np.abs(direction).max()) or 1.0
        return self._measured(entries, direction, 0.0, 1.0, max(1.0, min(1 / longest, 1e290)))

    def _measured(
        self, entries: Vector, direction: Vector, origin: float, size: float, reach: float
    ) -> Probe:
        problem = self.problem
        moving = {
            name: span
            for name, span in problem.spans.items()
            if span.start <= entries[-1] and entries[0] < span.stop
        }

        def change(t: float) -> tuple[Vector, Vector]:
            self.evaluations += 1
            x = problem.x.copy()
            x[entries] += t * direction
            values = {k: x[span].reshape(problem.point[k].shape) for k, span in moving.items()}
            try:
                value = flat(problem.evaluate(values)).reshape(problem.value.shape)
            except Exception:  # as math.sqrt raises outside its domain
                value = np.full_like(problem.value, np.nan)
            sizes = np.maximum(np.abs(value), np.abs(problem.value))
            return self._weights @ (value - problem.value), self._sizes @ sizes

        ladder = Ladder(Section(change, origin, size, reach, problem.epsilon))
        terms = problem.claims[:, entries] * direction
        claimed = terms.sum(axis=1)
        slack = self.rtol * np.maximum(_norm(terms), np.abs(claimed))
        slack += _norm(self.cancelled[:, entries] * direction)
        blur = 16 * self._epsilon * (abs(origin) if len(entries) == 1 else 1.0)
        return Probe(entries, direction, ladder, ladder.settle(), claimed, slack, blur)


def _norm(terms: Vector) -> Vector:
    """The length along the last axis, safe from overflow and underflow."""
    largest = np.abs(terms).max(axis=-1, keepdims=True)
    return np.asarray(
        largest[..., 0] * np.linalg.norm(terms / np.where(largest, largest, 1), axis=-1)
    )
