"""One verdict from the three methods, with the reason for believing one over another."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from gradviz.base.errors import RuleError
from gradviz.checking.numeric.clues import Clues
from gradviz.checking.numeric.judgement import Numeric, Verdict, judge
from gradviz.checking.numeric.ladder import Vector
from gradviz.checking.numeric.probes import Probe
from gradviz.checking.numeric.problem import SUM, SURE_ORDER, Problem, engine_problems
from gradviz.checking.verdict.exact import Budget, Exact, differentiate, entries_in, skipped
from gradviz.tracing.subjects.limits import refuse_order
from gradviz.tracing.subjects.subject import Subject

Opinion = Literal["agrees", "differs", "rounding", "silent"]
_CLASSROOM = 150  # entries in a graph that SymPy gets through in about a second


class Fault(NamedTuple):
    """The worst wrong derivative."""

    row: int
    entry: int
    expected: float
    found: float
    direction: Probe | None = None  # if it shows only along a direction, which starts at `entry`


@dataclass(eq=False)
class Outcome:
    problem: Problem
    numeric: Numeric
    exact: Exact
    subject: Subject | None  # None if the function cannot be traced
    autodiff: Vector | None  # the engine's gradient of the first row
    rtol: float

    def __post_init__(self) -> None:
        self.probes = self.numeric.survey.probes if self.numeric.survey else []
        # `belief` is which method decided and why, where they did not all say the same.
        self.verdict, self.belief = self._decision()
        self.doubt = self.numeric.reason
        self.ignored: list[str] = []  # the variables that the function makes no use of
        self.constants: list[str] = []  # "gamma is all 1", for each such factor that is no variable

    def withhold(self, doubt: str) -> None:
        self.verdict, self.belief, self.doubt = "inconclusive", "", doubt

    @cached_property
    def _is_plain(self) -> bool:
        """Is the graph all there is to the function, so that SymPy's result is beyond doubt?"""
        if self.subject is None:
            return False
        recording = self.subject.record()[0]
        has_users = any(n.op is not None and n.op.role in ("user", "cut") for n in recording.nodes)
        return not has_users and not self._has_reads

    @cached_property
    def _has_reads(self) -> bool:
        reads = self.subject.record()[0].reads if self.subject else []
        return any(how != "bool" and node.tracked for node, how, _ in reads)

    def _apart(self, row: int, reference: Vector) -> Vector:
        """By how much each claim differs from a reference, beyond what is allowed."""
        problem, rtol = self.problem, self.rtol
        allowed = np.abs(reference) * (max(rtol, 1e-4) if problem.is_single else rtol)
        for span in problem.spans.values():
            largest = np.abs(reference[span]).max(initial=0)
            allowed[span] += largest * (2e-6 if problem.is_single else 1e-13)
        allowed += problem.floor
        difference = np.nan_to_num(np.abs(problem.claims[row] - reference), nan=np.inf)
        return np.where(difference > allowed, difference, 0)

    @cached_property
    def opinion(self) -> Opinion:
        """What SymPy's numbers say of the claims."""
        row = self.problem.main_row
        if row not in self.exact.gradients:
            return "silent"
        exact = self.exact.gradients[row]
        apart = self._apart(row, exact)
        if not apart.any():
            return "agrees"
        # What a right formula can lose in floats: 1 - tanh(x)**2 is 0 at 20, and not 1.7e-17.
        lost = 4e-15 * max(np.abs(exact).max(), min(np.abs(self.problem.value).max(), 1))
        if self.exact.status == "different" and self.is_engine:
            lost = 0
        elif self.exact.confirms_rules and self.autodiff is not None:
            if self.is_engine and len(self.problem.value) > 1 and np.isfinite(apart).all():
                return "rounding"
            if SUM in self.exact.gradients:
                lost += 100 * np.nan_to_num(np.abs(self.autodiff - self.exact.gradients[SUM]))
        return "rounding" if (apart <= lost).all() else "differs"

    @property
    def is_engine(self) -> bool:
        return self.autodiff is not None and np.shares_memory(self.autodiff, self.problem.claims)

    @cached_property
    def _sympy_is_refuted(self) -> bool:
        """Do finite differences contradict SymPy's numbers?"""
        return any(
            abs(exact[p.entries] @ p.direction - p.estimate.slope[row])
            > p.error[row] + p.slack[row]
            for row, exact in self.exact.gradients.items()
            for p in self.probes
        )

    def _decision(self) -> tuple[Verdict, str]:
        numeric, opinion = self.numeric, self.opinion
        sympy = "SymPy is believed: it works from the exact formula, while finite differences "
        if self.problem.misshapen:
            return "fail", ""
        if numeric.verdict == "inconclusive":
            if numeric.cause != "noise" or self._has_reads or self._sympy_is_refuted:
                return "inconclusive", ""
            if opinion in ("agrees", "differs"):
                return "pass" if opinion == "agrees" else "fail", f"{sympy}drown in rounding here."
            if opinion == "silent" and self.matches_autodiff and self._is_plain:
                return "pass", "Autodiff is believed: finite differences drown in rounding here."
            return "inconclusive", ""
        if self._sympy_is_refuted:
            if self._is_plain and opinion in ("agrees", "differs"):
                verdict: Verdict = "pass" if opinion == "agrees" else "fail"
                return verdict, f"{sympy}are misled by detail finer than their steps."
            return numeric.verdict, (
                "Finite differences are believed over SymPy: they run the function itself, and "
                "SymPy sees only its recorded operations and any symbolic= given to defop."
            )
        if numeric.verdict == "pass" and opinion == "differs":
            return "fail", f"{sympy}cannot see so small a difference."
        if numeric.verdict == "fail" and opinion == "agrees":
            return "fail", "Finite differences are believed: they found what SymPy's sum hides."
        if numeric.verdict == "fail" and opinion != "silent":
            return "fail", "SymPy and finite differences are believed: they agree with each other."
        return numeric.verdict, ""

    @cached_property
    def matches_autodiff(self) -> bool:
        """Are these someone's own numbers, and the same as the engine's?"""
        if self.autodiff is None or self.is_engine or len(self.problem.rows) > 1:
            return False
        return bool(np.isfinite(self.autodiff).all() and not self._apart(SUM, self.autodiff).any())

    @cached_property
    def fault(self) -> Fault:
        problem, survey, probe = self.problem, self.numeric.survey, self.numeric.probe
        if self._trusts_sympy and self.opinion == "differs":
            rows = sorted(self.exact.gradients)
            size = np.abs(self.exact.gradients[rows[-1]]).max()
            row = next(
                r
                for r in rows
                if r == rows[-1] or self._apart(r, self.exact.gradients[r]).max() > 1e-12 * size
            )
            is_by_entry = row != SUM and len(problem.rows) > 2 and self.numeric.verdict == "fail"
            if not is_by_entry:
                exact = self.exact.gradients[row]
                entry = int(np.argmax(self._apart(row, exact)))
                return Fault(row, entry, float(exact[entry]), float(problem.claims[row, entry]))
        assert survey is not None and probe is not None
        row = survey.row_to_show(probe)
        expected, found = float(probe.estimate.slope[row]), float(probe.claimed[row])
        expected = expected if abs(expected) > probe.error[row] else 0.0
        return Fault(row, int(probe.entries[0]), expected, found, None if probe.is_entry else probe)

    @property
    def _trusts_sympy(self) -> bool:
        return self._is_plain or not self._sympy_is_refuted

    def probes_of(self, name: str) -> list[Probe]:
        span = self.problem.spans[name]
        return [p for p in self.probes if span.start <= p.entries[0] and p.entries[-1] < span.stop]

    def clues(self, name: str, row: int) -> Clues:
        """What is known of the gradient by one variable."""
        problem = self.problem
        span, shape = problem.spans[name], problem.point[name].shape
        rtol = max(self.rtol, 1e-4) if problem.is_single else min(self.rtol, 1e-7)
        floor = np.broadcast_to(problem.floor, problem.x.shape)[span].max(initial=0)
        if row in self.exact.gradients and self._trusts_sympy:
            return Clues.exact(self.exact.gradients[row][span].reshape(shape), rtol, floor)
        probes = [probe for probe in self.probes_of(name) if np.isfinite(probe.error[row])]

        def measure(gradient: Vector) -> Vector:
            values = np.ravel(gradient)
            return np.array([values[p.entries - span.start] @ p.direction for p in probes])

        expected = np.array([probe.estimate.slope[row] for probe in probes])
        errors = np.array([p.error[row] + floor * np.linalg.norm(p.direction) for p in probes])
        return Clues(shape, measure, expected, 2 * errors + rtol * np.abs(expected))


def examine(
    problem: Problem, subject: Subject | None, autodiff: Vector | None, rtol: float, budget: Budget
) -> Outcome:
    numeric = judge(problem, rtol)
    if subject is None:
        exact = skipped("the function was not traced")
    elif numeric.cause == "not repeatable":
        exact = skipped("the function is not repeatable")
    elif budget.is_thrifty and numeric.cause != "noise" and entries_in(subject) > _CLASSROOM:
        exact = skipped("not needed for a graph of this size; pass seconds= to ask for it")
    else:
        exact = differentiate(subject, problem, budget)
    return Outcome(problem, numeric, exact, subject, autodiff, rtol)


def examine_engine(subject: Subject, order: int, rtol: float, budget: Budget) -> Outcome:
    """The outcome at `order`, or at the first order before it that does not pass."""
    if order > SURE_ORDER:  # refuse now, and not after the work on the lower orders
        refuse_order(order)
        with suppress(RuleError):
            list(engine_problems(subject, order))
    for problem in engine_problems(subject, order):
        outcome = examine(problem, subject, problem.claims[SUM], rtol, budget)
        if outcome.verdict != "pass":
            break
    return outcome
