"""`gv.check`."""

import math
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from gradviz.base.context import PRIVATE
from gradviz.base.errors import ArgumentError, DataError, GradvizError, GradvizWarning, RuleError
from gradviz.base.reach.snapshot import one_look
from gradviz.checking.blame.by_hand import Blame, blame_claim
from gradviz.checking.blame.culprit import Culprit, blame_engine, blame_error
from gradviz.checking.blame.forward_mode import wrong_tangent
from gradviz.checking.claims.claim import Claim
from gradviz.checking.claims.readings import claims_of, first_output, starts
from gradviz.checking.claims.witness import misprint, unwitnessed
from gradviz.checking.lines.running.trials import clock
from gradviz.checking.numeric.problem import entry_name
from gradviz.checking.report.report import Report
from gradviz.checking.report.writeup import without_numbers, write_up
from gradviz.checking.verdict.conventions import other_reading
from gradviz.checking.verdict.effects import ignored, weigh, without_effect
from gradviz.checking.verdict.exact import Budget
from gradviz.checking.verdict.outcome import Outcome, examine, examine_engine
from gradviz.tracing.api import resolve
from gradviz.tracing.subjects.function import FunctionSubject
from gradviz.tracing.subjects.printing import unheard
from gradviz.tracing.subjects.subject import Subject
from gradviz.tracing.trace import Trace

# It is 5.0, but a gradient of your own gets SymPy on a large graph only if you ask for it.
SECONDS: float = type("Default", (float,), {})(5.0)
_SECONDS_BEFORE_FORMULAS = 1.1  # a check that has taken longer derives only a short one


def check(
    subject: Any,
    /,
    *args: Any,
    at: Mapping[str, Any] | None = None,
    wrt: Any = None,
    order: int = 1,
    grad: Any = None,
    rtol: float = 1e-6,
    seconds: float = SECONDS,
    dout: Any = None,
) -> Report:
    """Check a gradient against finite differences and SymPy, and say what is wrong with it.

    Without `grad`, the engine's gradient of any subject is checked, up to `order`.

    >>> gv.check(lambda x: np.sin(x) * x, 2.0, order=2).verdict
    'pass'

    `grad` is your own gradient: a function of the same arguments, the values, or True if the
    function returns `(loss, gradient)`. The function may then be any NumPy or SciPy code.

    >>> gv.check(lambda x: np.sum(x**2), np.array([1.0, 2.0]), grad=lambda x: x).culprit.explanation
    'It is off by a constant factor: 1/2 times the right value.'

    For a backward pass done by hand, give the gradients by name. The first wrong one is reported.

    >>> x = gv.param(3.0)
    >>> h = 2 * x
    >>> y = h * h
    >>> culprit = gv.check(y, grad={"h": 12, "x": 2}).culprit
    >>> culprit.name, culprit.slip
    ('x', 'upstream')

    `dout` is the upstream gradient of an array output, in place of ones. A relative difference
    under `rtol` is never a failure. `seconds` is SymPy's time budget; 0 leaves SymPy out.
    """
    _validate_order(order, grad)
    validate(rtol, seconds)
    with private():
        resolved = resolve(subject, args, at, wrt)
        if grad is not None and grad is not False:
            claims = claims_of(*resolved.with_gradient(grad), wrt is not None, dout)
            return check_claims(
                claims, subject if grad is True else grad, rtol, budget_for(seconds)
            )
        report = _check_engine(_recordable(resolved, dout), order, rtol, Budget(seconds), dout)
        return _with_own_numbers(report, subject) if isinstance(subject, Trace) else report


def budget_for(seconds: float) -> Budget:
    return Budget(float(seconds), is_thrifty=seconds is SECONDS)


def check_claims(
    claims: Iterator[Claim], function: Any, rtol: float, budget: Budget, is_layer: bool = False
) -> Report:
    """The report on the first reading that passes, or else on the first. `function` made them."""

    def judged(claim: Claim) -> Outcome:
        problem = claim.problem
        _require_entries(problem.point, problem.outputs)
        if claim.subject is None and problem.is_single:
            problem.floor = without_effect(problem)
        return examine(problem, claim.subject, claim.autodiff, rtol, budget)

    start, claim = clock(), next(claims)
    with unheard():
        outcome = judged(claim)
        for other in claims if outcome.verdict != "pass" else ():
            if other.may_pass and (second := judged(other)).verdict == "pass":
                claim, outcome = other, second
                break
        weigh(outcome, claim)
        if doubt := other_reading(outcome, claim, is_layer):
            outcome.withhold(doubt)
        blame = blame_claim(outcome, claim, function, start)
        is_late = clock() - start > _SECONDS_BEFORE_FORMULAS
        return write_up(outcome, blame, claim.notes, claim, is_late)


def _recordable(subject: Subject, dout: Any) -> Subject:
    """The first reading of the arguments and outputs under which the function can be recorded."""
    errors = []
    for start in starts(subject, keep_tensors=True) if isinstance(subject, FunctionSubject) else ():
        for with_cache in (False, True):
            try:
                candidate = _without_cache(start, dout) if with_cache or dout is not None else start
                candidate.record()
                return candidate
            except Exception as error:
                errors.append(error)
                if not isinstance(error, DataError):  # as a cache that is no numbers gives
                    break
    if errors:
        if isinstance(errors[0], (GradvizError, TypeError)):
            errors[0].add_note(
                "To check your own gradient of code that cannot be traced, pass grad=."
            )
        raise errors[0]
    return subject


def _without_cache(subject: FunctionSubject, dout: Any) -> FunctionSubject:
    returned = subject.call({})
    is_pair = isinstance(returned, tuple) and len(returned) > 1
    if is_pair and not (isinstance(dout, tuple) and len(dout) == len(returned)):
        return subject.variant(first_output(subject.function))
    return subject


def _check_engine(subject: Subject, order: int, rtol: float, budget: Budget, dout: Any) -> Report:
    _require_entries(subject.point, [node.value for node in subject.record()[0].outputs])
    if doubt := unwitnessed(subject):
        return without_numbers(doubt)
    if dout is not None:
        subject = subject.with_dout(dout).as_loss()
    try:
        outcome = examine_engine(subject, order, rtol, budget)
        reached = len(outcome.problem.rows[0].seeds)
        if outcome.verdict == "pass" and (wrong := wrong_tangent(subject, rtol)):
            return without_numbers("The gradient is right, but forward mode is wrong.", wrong)
        culprit = blame_engine(outcome, reached, budget) if outcome.verdict == "fail" else None
    except RuleError as error:
        return without_numbers("A rule gave no gradient.", blame_error(subject, order, error))
    note = f"Order {reached} did not pass, so order {order} was not checked."
    outcome.ignored = ignored(outcome) if reached == 1 else []
    return write_up(outcome, Blame([culprit] if culprit else []), [note] if reached < order else [])


def _with_own_numbers(report: Report, trace: Trace) -> Report:
    """`report` is on a fresh pass over the Trace's graph, which its own numbers must equal."""
    tangents = {trace[k].name: trace[k].tangent for k in trace.wrt if trace.mode == "forward"}
    wrong = misprint(trace, resolve(trace).trace(trace.mode, tangents=tangents or None))
    if wrong is None:
        return report
    node, label, index, expected, found = wrong
    cause = "The Trace was edited, or holds a .grad that several backward passes added to."
    entry = label + entry_name(" at ", index) if index else label
    culprit = Culprit(node.op, node.line, node.name, index, expected, found, None, cause, entry)
    failure = without_numbers(f"In this Trace, {label} does not follow from the inputs.", culprit)
    stored = {trace[k].name: trace[k].grad for k in trace.wrt if trace[k].grad is not None}
    return replace(failure, analytic=stored, numeric=report.numeric, symbolic=report.symbolic)


def _validate_order(order: Any, grad: Any) -> None:
    if type(order) is not int or order < 1:
        raise ArgumentError(f"order must be a whole number from 1, not {order!r}.")
    if order > 1 and not (grad is None or grad is False):
        raise ArgumentError(
            "grad= gives first derivatives. To check a second derivative of your own, check it "
            "against your first: gv.check(gradient, x, grad=hessian)."
        )


def validate(rtol: Any, seconds: Any) -> None:
    if not isinstance(rtol, Real) or not 0 <= float(rtol) < 1:
        raise ArgumentError(f"rtol must be a number from 0 to under 1, like 1e-6, not {rtol!r}.")
    if not isinstance(seconds, Real) or not 0 <= float(seconds) < math.inf:
        raise ArgumentError(f"seconds must be a number from 0, like 5, not {seconds!r}.")


def _require_entries(point: Mapping[str, Any], outputs: list[Any]) -> None:
    if not any(np.size(value) for value in point.values()):
        raise ArgumentError(
            "There is nothing to differentiate by. Pass numbers or float arrays, make the inputs "
            "with gv.param(...), or choose integer arrays with wrt=."
        )
    if not any(map(np.size, outputs)):
        raise ArgumentError("The output is empty, so there is no gradient to check.")


@contextmanager
def private(same_draws: bool = False) -> Iterator[None]:
    """No Tape hears of the probes, and where they stray outside a domain nothing complains."""
    with PRIVATE, one_look(same_draws), np.errstate(all="ignore"), warnings.catch_warnings():
        for category in (GradvizWarning, RuntimeWarning):
            warnings.simplefilter("ignore", category)
        yield
