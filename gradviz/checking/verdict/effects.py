"""A right gradient proves little where a value was given no chance to matter."""

from contextlib import suppress

import numpy as np

from gradviz.base.reach.walk import Reach
from gradviz.base.text import format_number
from gradviz.checking.claims.claim import Claim, listed
from gradviz.checking.claims.forms import argument_leaves
from gradviz.checking.numeric.ladder import Vector
from gradviz.checking.numeric.problem import SUM, Function, Problem, flat
from gradviz.checking.verdict.outcome import Outcome
from gradviz.engine.core.graph import ancestry
from gradviz.tracing.subjects.subject import GraphSubject


def _flat_ones(outcome: Outcome) -> list[str]:
    """The variables along which finite differences found no slope."""
    problem, row = outcome.problem, outcome.problem.main_row
    return [
        name
        for name, x in problem.point.items()
        if x.size and name not in problem.misshapen
        if all(abs(p.estimate.slope[row]) <= p.error[row] for p in outcome.probes_of(name))
    ]


def ignored(outcome: Outcome) -> list[str]:
    """The variables that change nothing, even when they are huge or NaN."""
    problem = outcome.problem

    def is_ignored(name: str) -> bool:
        x = problem.point[name]
        with suppress(Exception):
            others = (x + np.nan, _moved(x, 1e3), _moved(x, -1e3))
            return all(
                np.array_equal(flat(problem.evaluate({name: y})), problem.value) for y in others
            )
        return False

    return list(filter(is_ignored, _flat_ones(outcome))) if outcome.probes else []


def weigh(outcome: Outcome, claim: Claim) -> None:
    """Withhold a verdict that rests on such a zero."""
    problem = outcome.problem
    outcome.ignored = ignored(outcome)
    outcome.constants = _constant_factors(claim) if outcome.verdict == "pass" else []
    if outcome.verdict == "pass" and claim.doubt:
        outcome.withhold(claim.doubt)
    elif len(outcome.ignored) == len(problem.point) and claim.plain is not None:
        outcome.withhold(
            f"The function ignores {listed(outcome.ignored)}, so nothing "
            "can be learnt of your gradient. Use the argument in the function; or, if a model "
            "holds the weights, pass that very array and not a copy."
        )
    elif names := [k for k in _flat_ones(outcome) if _is_summed_away(outcome, claim, k)]:
        outcome.withhold(
            f"The outputs depend on {listed(names)}, but their sum does not. With an upstream "
            "gradient of ones the right answer is 0, and many wrong backward passes give 0 too. "
            "Use gv.check_layer, which draws a random upstream gradient, or pass a random dout=."
        )


def _constant_factors(claim: Claim) -> list[str]:
    """A forgotten factor of ones changes nothing. Variables are moved to find that out, but any
    other array may be a mask or labels, for which other values would mean nothing."""
    if claim.plain is None:
        return []
    arguments = argument_leaves(claim.plain)
    reach = Reach({"f": claim.plain.function, **arguments})
    variables = [arguments[name] for name in claim.problem.point]
    held = [
        x
        for x in reach.arrays
        if x.dtype.kind == "f" and x.size > 1 and x.min() == x.max()
        if not any(np.may_share_memory(x, variable) for variable in variables)
    ]
    if claim.subject is None:  # zeros are most often a bias, or room for a gradient
        held = [x for x in held if x.any()]
    elif held:
        recording, wrt = claim.subject.record()
        steps = ancestry(recording.outputs, tracked_only=False)
        factors = [p for n in steps if n.op and n.op.family != "sum" for p in n.parents]
        values = [np.ravel(p.value) for p in factors if p.op is None and p not in wrt]
        held = [x for x in held if any(np.array_equal(x.ravel(), value) for value in values)]
    return [f"{reach.path(x)} is all {format_number(x.flat[0], 4)}" for x in held]


def _is_summed_away(outcome: Outcome, claim: Claim, name: str) -> bool:
    problem = claim.problem
    if outcome.verdict == "fail" or len(problem.rows) > 1 or not outcome.probes:
        return False
    evaluate, weights = problem.evaluate, problem.rows[SUM].weights
    if len(weights) == 1:
        if (terms := _terms(claim)) is None:
            return False
        evaluate, weights = terms, np.ones(1)
    with suppress(Exception):  # it need not accept a point this far off
        before = weights * flat(evaluate(problem.point))
        change = weights * flat(evaluate({**problem.point, name: _moved(problem.point[name], 0.1)}))
        change, noise = change - before, 100 * problem.epsilon * np.abs(before).sum()
        return bool(abs(change.sum()) <= noise < 0.01 * np.abs(change).sum())
    return False


def _terms(claim: Claim) -> Function | None:
    """What a function that ends in a sum adds up."""
    if claim.subject is None:
        return None
    recording, wrt = claim.subject.record()
    total = recording.outputs[0]
    if total.op is None or total.op.family != "total":
        return None
    terms = GraphSubject(type(recording)([total.parents[0]], wrt, recording.source_names), wrt)
    names = dict(zip(claim.problem.point, terms.point, strict=True))
    return lambda values: terms.evaluate({names[k]: x for k, x in values.items()})


def without_effect(problem: Problem) -> Vector:
    """For an untraced float32 function: how much rounding may be left of a gradient of zero."""
    floors = np.zeros(len(problem.x))
    largest = np.abs(np.nan_to_num(problem.claims[SUM])).max()
    for name, span in problem.spans.items():
        with suppress(Exception):
            value = flat(problem.evaluate({name: _moved(problem.point[name], 0.1)}))
            if np.allclose(value, problem.value, 100 * problem.epsilon, 0):
                floors[span] = 32 * np.finfo(np.float32).eps * largest
    return floors


def _moved(x: Vector, distance: float) -> Vector:
    draw = np.random.default_rng(8).uniform(0.3, 1, x.shape)
    return np.asarray(x + distance * draw * max(np.abs(x).max(), 1))
