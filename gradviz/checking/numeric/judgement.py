"""The verdict of finite differences, and the reason when they cannot give one."""

from typing import Literal, NamedTuple

import numpy as np

from gradviz.base.errors import RuleError
from gradviz.base.text import format_number
from gradviz.checking.numeric.probes import Probe, Survey
from gradviz.checking.numeric.problem import SUM, Problem, entry_name, flat

Verdict = Literal["pass", "fail", "inconclusive"]
Cause = Literal["", "kink", "jump", "edge", "domain", "not finite", "not repeatable", "noise"]


class Numeric(NamedTuple):
    verdict: Verdict
    cause: Cause = ""  # why it is inconclusive
    reason: str = ""
    survey: Survey | None = None
    probe: Probe | None = None  # the one that the verdict is about


def judge(problem: Problem, rtol: float) -> Numeric:
    if doubt := _not_finite(problem) or _not_repeatable(problem, 3) or _not_movable(problem):
        return doubt
    survey = Survey(problem, rtol)
    doubt = _first_doubt(survey)
    if not survey.failures and doubt is None:
        return Numeric("pass", survey=survey)
    # A rare random event, such as a dropout of 1%, may have spoilt a few evaluations only.
    if unrepeatable := _not_repeatable(problem, 20 if survey.evaluations > 1000 else 60):
        return unrepeatable
    if survey.failures:
        return Numeric("fail", survey=survey, probe=survey.failures[0])
    assert doubt is not None
    return doubt


def place(problem: Problem, probe: Probe) -> str:
    """Where a probe was taken: `x[2] = 0.5`, or `a direction in W`."""
    name, index = problem.locate(probe.entries[0])
    if probe.is_entry:
        return f"{entry_name(name, index)} = {format_number(problem.x[probe.entries[0]])}"
    last = problem.locate(probe.entries[-1])[0]
    return f"a direction in {name}" + ("" if last == name else f" … {last}")


def _not_finite(problem: Problem) -> Numeric | None:
    for name, value in problem.point.items():
        if not np.isfinite(value).all():
            reason = f"The input {name} is not finite. Check at a point without NaN or infinity."
            return Numeric("inconclusive", "not finite", reason)
    if np.isnan(problem.value).any():
        reason = "The point is outside the domain: the value is NaN. Check at a point inside it."
        return Numeric("inconclusive", "domain", reason)
    if np.isinf(problem.value).any():
        reason = "The value is not finite: a pole or an overflow. Check at a milder point."
        return Numeric("inconclusive", "not finite", reason)
    return None


def _not_repeatable(problem: Problem, times: int) -> Numeric | None:
    for _ in range(times):
        again = flat(problem.evaluate(problem.point))
        # Threads may add in another order; the ladder measures that as noise.
        if again.shape != problem.value.shape or not np.all(
            np.abs(again - problem.value) <= 64 * problem.epsilon * np.abs(problem.value).max()
        ):
            return Numeric(
                "inconclusive",
                "not repeatable",
                "The function is not repeatable: the same input gave different values. Seed its "
                "random numbers inside it, or use gv.check_layer, which does. gv.test_mode() turns "
                "off the dropout of gv.nn.",
            )
    return None


def _not_movable(problem: Problem) -> Numeric | None:
    """A graph with a node from `Tensor.from_op` has a value at one point only."""
    try:
        problem.evaluate(problem.split(problem.x * (1 + 1e-9) + 1e-300))
    except RuleError as error:
        return Numeric("inconclusive", "not repeatable", str(error))
    except Exception:  # the edge of a domain, which the probes will find and name
        pass
    return None


def _first_doubt(survey: Survey) -> Numeric | None:
    """The most telling reason why the probes, though none is wrong, do not prove the claim."""
    problem = survey.problem
    claims = np.abs(np.nan_to_num(problem.claims[problem.main_row], posinf=0, neginf=0))
    overall = float(np.max(claims * np.maximum(np.abs(problem.x), 1)))
    doubts = []
    for entries, probes in survey.groups:
        largest = float(claims[entries].max())
        unclear = [p for p in probes if not _is_clear(survey, p, largest, overall)]
        directions = [p for p in probes if not p.is_entry]
        found = [_doubt(survey, probe) for probe in unclear]
        if sum(probe not in unclear for probe in directions) >= 2:  # they cover every entry
            found = [
                d for d in found if d.cause != "noise" or (d.probe and d.probe.is_disputed.any())
            ]
        elif directions and not found:
            found = [_doubt(survey, directions[0])]
        doubts += found
    return min(doubts, key=lambda doubt: doubt.cause == "noise", default=None)


def _is_clear(survey: Survey, probe: Probe, largest: float, overall: float) -> bool:
    """`largest` is the largest claim in the probe's group, and `overall` that of all groups."""
    if probe.is_disputed.any() or not np.isfinite(probe.claimed).all():
        return False
    if survey.is_resolved(probe, largest if probe.is_entry else survey.size(probe)):
        return True
    problem, row, found = survey.problem, survey.problem.main_row, probe.estimate
    # At an optimum the slope is less than the last digits of the input could make it.
    if abs(found.slope[row]) <= probe.error[row] <= 2 * probe.blur * found.curvature[row] < np.inf:
        return True
    # A variable without effect, such as a bias before a batch norm, has no size of its own.
    unit = np.max(np.abs(probe.direction) / np.maximum(np.abs(problem.x[probe.entries]), 1))
    bound = max(1e-6 * overall, 1e-9, 1e3 * problem.epsilon) * unit
    floor = np.broadcast_to(problem.floor, problem.x.shape)[probe.entries].max()
    is_nothing = largest <= max(1e-12 * overall, floor) and not found.gap[row]
    return is_nothing and bool(probe.error[row] <= bound)


def _doubt(survey: Survey, probe: Probe) -> Numeric:
    problem, found = survey.problem, probe.estimate
    at = f"{'at' if probe.is_entry else 'along'} {place(problem, probe)}"
    move = "Check at a point nearby."
    cause: Cause = "noise"
    if found.trouble == "edge":
        cause = "edge"
        reason = f"The point is on the edge of the domain {at}: on one side there is no value. "
        reason += "Check at a point inside it."
    elif found.trouble == "jump":
        cause, reason = "jump", f"There is a jump or an infinite slope {at}. {move}"
    elif found.gap.any():
        row = SUM if found.gap[SUM] else int(np.flatnonzero(found.gap)[-1])
        slopes = found.slope[row] + np.array([-1, 1]) * found.gap[row]
        left, right = (format_number(s * (abs(s) > 2 * found.error[row]), 5) for s in slopes)
        cause = "kink"
        reason = (
            f"There is a kink {at}, with the slopes {left} and {right}, so there is no derivative "
            f"to compare {format_number(probe.claimed[row], 5)} with. {move}"
        )
    elif probe.is_disputed.any():
        row = int(np.argmax(probe.is_disputed))
        reason = (
            f"The slope {at} depends on the step: it is {format_number(found.slope[row], 4)} at "
            f"some and {format_number(found.rival[row], 4)} at others, as on a fine staircase. "
            "Look for jumps, rounding, float32 or cancellation inside the function."
        )
    else:
        error = probe.error[SUM]
        reason = f"Finite differences do not settle {at}"
        if np.isfinite(error):
            reason = (
                f"Finite differences give only {format_number(found.slope[SUM], 4)} ± "
                f"{format_number(error, 2)} {at}, too coarse to confirm "
                f"{format_number(probe.claimed[SUM], 4)}"
            )
        reason += (
            ": the function's changes drown in its rounding or noise. Take out large constants, "
            "compute in float64, or check at a milder point."
        )
    return Numeric("inconclusive", cause, reason, survey, probe)
