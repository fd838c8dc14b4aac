"""What went wrong in a gradient that was written by hand."""

import ast
import inspect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gradviz.base.text import format_number
from gradviz.checking.blame.causes import Cause, Causes
from gradviz.checking.blame.culprit import Culprit, blame_cut, worst_entry
from gradviz.checking.blame.patterns import Setting, Slip, recognise
from gradviz.checking.blame.steps import Mark, batch_sizes
from gradviz.checking.claims.author import author_within
from gradviz.checking.claims.claim import Claim, listed
from gradviz.checking.claims.fused import fused
from gradviz.checking.claims.links import edges_of
from gradviz.checking.lines.assignments import assigning_lines
from gradviz.checking.lines.changes.rewriting import Edit, headline
from gradviz.checking.lines.rows import GradientStep, Status, gradient_steps
from gradviz.checking.lines.running.listing import source_line
from gradviz.checking.lines.running.watch import is_same
from gradviz.checking.lines.search import Located, Search, searched
from gradviz.checking.numeric.ladder import Vector
from gradviz.checking.numeric.problem import SUM, entry_name
from gradviz.checking.verdict.answers import Answers
from gradviz.checking.verdict.outcome import Outcome
from gradviz.tracing.model import SourceLine
from gradviz.tracing.trace import Trace

_UNWATCHED = (
    "No line is named, since your backward code could not be watched. That needs its source, which "
    "the `>>>` prompt and a `%%time` cell do not keep, and a run of under 40,000 values."
)


class Blame(NamedTuple):
    culprits: Sequence[Culprit] = ()
    steps: Sequence[GradientStep] = ()
    trace: Trace | None = None  # of the right backward pass
    wrong: Sequence[str] = ()  # the variables whose gradients are


def blame_claim(outcome: Outcome, claim: Claim, function: Any, start: float) -> Blame:
    """`function` computed the claim, if there is one. The check began at `start`."""
    problem = outcome.problem
    if outcome.verdict == "inconclusive" or (len(problem.rows) > 1 and outcome.verdict == "pass"):
        return Blame(trace=claim.trace)
    if outcome.verdict == "fail":
        misshapen = list(problem.misshapen)
        worst = Culprit(name=misshapen[0]) if misshapen else worst_entry(outcome)
        if outcome.matches_autodiff and (cut := blame_cut(outcome, worst)):
            return Blame([cut], trace=claim.trace)
        if len(problem.rows) > 1:
            return Blame([_in_jacobian(outcome, replace(worst, line=_definition(function)))])
    if claim.author is None and claim.plain is not None and outcome.verdict == "fail":
        claim.author = author_within(claim.plain, claim.values)
    answers = Answers(claim, outcome)
    if claim.plain is None and answers.trace is not None:
        blame = _step_by_step(Causes(answers))
    else:
        blame = _from_the_code(Causes(answers), _definition(function), start)
    is_unexplained = outcome.verdict == "fail" and not blame.culprits
    return blame._replace(culprits=[worst]) if is_unexplained else blame


def _in_jacobian(outcome: Outcome, culprit: Culprit) -> Culprit:
    assert culprit.name is not None
    problem, row = outcome.problem, outcome.fault.row
    found = problem.split(problem.claims[row])[culprit.name]
    return culprit._with(recognise(found, outcome.clues(culprit.name, row), Setting()))


def _step_by_step(causes: Causes) -> Blame:
    """For gradients of the values in a graph, each of which is judged from those before it."""
    answers, claim = causes.answers, causes.answers.claim
    trace, wrong = answers.trace, answers.wrong(claim.values)
    assert trace is not None
    names = {node: name for name, node in answers.nodes.items()}
    marker = causes.marker(answers, claim.values)
    marks = marker.marks() if wrong else []
    slips = {names[mark.node.id]: mark for mark in marks if not mark.is_right}
    lines = assigning_lines(claim.values, claim.keys, trace)
    culprits = []
    seen: set[tuple[Slip | None, int]] = set()
    for name, mark in slips.items():
        # Claims with unclaimed values between them and the slip all show it.
        shared = {k for k in marker.feeding(mark.node) if marker.edges[k].parent != mark.node.id}
        signs = {(mark.slip, k) for k in shared} if mark.edges or not mark.slip else set()
        if not signs & seen:
            culprit = _at_mark(answers.outcome, name, mark, len(marks), slips, trace)
            if name in lines and lines[name][2]:
                gives = _beside(lines[name][0], mark.found, mark.expected)
                culprit = replace(culprit, backward_line=lines[name][1], _gives=gives)
            culprits.append(culprit)
        seen |= signs
    steps = []
    for node in sorted(names, reverse=True):
        name = names[node]
        status: Status = "follows" if name in wrong or name in slips else "right"
        status = "wrong" if name in (culprit.name for culprit in culprits) else status
        variable, line, is_alone = lines.get(name, (claim.keys.get(name, name), None, False))
        line = line if is_alone or status != "wrong" else None
        steps.append(GradientStep(variable if isinstance(variable, str) else name, status, line))
    return Blame(culprits, steps, trace)


def _at_mark(
    outcome: Outcome, name: str, mark: Mark, count: int, slips: dict[str, Mark], trace: Trace
) -> Culprit:
    user, lead = mark.user, _shape_text(name, mark.found, mark.node.shape)
    culprit = replace(
        _entry(outcome, name, mark.found, mark.expected),
        op=mark.edges[0].op.name if mark.edges else user and user.op,
        line=user and user.line,
        _edges=tuple((edge.node, edge.operand) for edge in mark.edges),
        _wrong_node=mark.node.id,
    )
    if count == 1 or mark is not next(iter(slips.values())):
        return culprit._with(mark.slip, lead)
    lead = f"The first wrong step is {trace.derivative_name(mark.node)}. {lead}".strip()
    others = [trace.derivative_name(m.node) for m in slips.values() if m is not mark]
    text = "Given your own numbers, your other steps are right."
    if others:
        text = f"Also wrong, even given your own numbers: {', '.join(others[:8])}."
    culprit = culprit._with(mark.slip, lead)
    return replace(culprit, explanation=f"{culprit.explanation} {text}")


def _from_the_code(causes: Causes, definition: SourceLine | None, start: float) -> Blame:
    answers, claim = causes.answers, causes.answers.claim
    wrong = answers.wrong(claim.values)
    search = searched(answers, batch_sizes(answers.trace) if answers.trace else frozenset(), start)
    culprits: list[Culprit] = []
    left = wrong
    for fault in search.faults if search else ():
        assert search is not None
        names = [name for name in wrong if name in fault.names] or sorted(fault.names)
        cause = causes.of(names, fault.gradients, fault.gradients_elsewhere)
        culprit = _located(search, fault, cause, _at_cause(answers, cause, definition))
        if culprits and culprit._gives and _rests_on_mends(search, fault):
            culprit = replace(
                culprit, _gives=f"even with {_mistakes(culprits)} put right, {culprit._gives}"
            )
        culprits.append(culprit)
        left = [name for name in left if name not in names]
    if left and (not search or answers.wrong(search.last.gradients)):
        gradients = search.last.gradients if search else claim.values
        left = [name for name in left if name in answers.wrong(gradients)]
        elsewhere = search.elsewhere() if search else _elsewhere(answers)
        culprits += [
            _at_cause(answers, c, definition) for c in causes.apart(left, gradients, elsewhere)
        ]
    if culprits and not (culprits[0].cure or culprits[0].slip) and claim.author is not None:
        with suppress(Exception):
            if names_written := claim.author.overwritten():
                hint = f"Your code changes {listed(names_written)} in place, perhaps too early."
                culprits[0] = culprits[0]._with(None, f"{culprits[0].explanation} {hint}".strip())
    if wrong and claim.author and not (search and search.faults):
        watched = search.trials.listing.trees if search else {}
        claim.notes += [_UNWATCHED] if {*claim.author.functions()} - {*watched} else []
    steps = gradient_steps(search) if search else []
    if not steps:
        steps = [GradientStep(k, "wrong" if k in wrong else "right", None) for k in claim.values]
    return Blame(culprits, steps, answers.trace, wrong)


def _rests_on_mends(search: Search, fault: Located) -> bool:
    """Is the value that is shown another than the user's own run gives?"""
    assert fault.values is not None
    shown = fault.values[0]
    own = search.first.at.get((shown.spot.key, shown.turn))
    return own is None or not is_same(own.value, shown.value)


def _mistakes(culprits: Sequence[Culprit]) -> str:
    lines = [str(each.backward_line.number) for each in culprits if each.backward_line]
    if len(lines) < len(culprits):
        return "the mistakes above" if culprits[1:] else "the mistake above"
    return f"line{'s' if lines[1:] else ''} {listed(lines)}"


def _elsewhere(answers: Answers) -> dict[str, Vector] | None:
    with suppress(Exception):  # the user's code need not accept the point
        if answers.claim.author and answers.elsewhere:
            return answers.claim.author(answers.elsewhere.point)
    return None


def _at_cause(answers: Answers, cause: Cause, definition: SourceLine | None) -> Culprit:
    name, outcome = cause.name, answers.outcome
    found = answers.claim.values[name]
    culprit = _entry(outcome, name, found, answers.exact(name))
    culprit = replace(culprit, line=definition, _wrong_node=answers.nodes.get(name))
    if cause.edges and answers.trace is not None:
        edges = tuple((edge.node, edge.operand) for edge in cause.edges)
        first = cause.edges[0]
        culprit = replace(
            culprit,
            op=first.op.name,
            line=answers.trace[first.node].line,
            _edges=edges,
            _wrong_node=first.parent,
        )
    lead = _shape_text(name, found, outcome.problem.point[name].shape)
    if name in outcome.ignored:
        return culprit._with(
            None, f"{lead} The function ignores {name}, so its gradient is 0.".strip()
        )
    return culprit._with(cause.slip, lead)


def _located(search: Search, fault: Located, cause: Cause, culprit: Culprit) -> Culprit:
    """With what the search of the backward code found."""
    trace, truth, cure = search.answers.trace, fault.truth, fault.cure
    if trace is not None and truth is not None and not cause.edges:
        into = [edge for edge in fused(trace, edges_of(trace), ()) if edge.parent == truth.node]
        into = [edge for edge in into if edge.node == truth.user] or into
        edges = tuple((edge.node, edge.operand) for edge in into)
        culprit = replace(culprit, _edges=edges, _wrong_node=truth.node)
        if len({edge.node for edge in into}) == 1:
            culprit = replace(culprit, op=into[0].op.name, line=trace[into[0].node].line)
    others = (
        (search.trials.listing.line(s), found and _as_code(search, s, found.edit))
        for s, _, found, _ in fault.others
    )
    culprit = replace(culprit, _others=tuple(others), _caveat=fault.caveat)
    if fault.statement is None:
        return culprit
    culprit = replace(culprit, backward_line=search.trials.listing.line(fault.statement))
    if fault.values is not None:
        event, right = fault.values
        label = event.spot.label if event.spot.kind != "returned" else "the result"
        gives = _beside(label, event.value, right)
        if event.spot.statement is not fault.statement:
            gives = f"{gives} (line {event.spot.statement.lineno})"
        culprit = replace(
            culprit, _gives=gives + (f", at turn {event.turn + 1}" if event.turn and gives else "")
        )
    if cure is None:
        return culprit
    if fault.overwrites:
        text = (
            f"The weights are updated too early: this line changes {fault.overwrites} in place, "
            "and the backward pass then uses the new values. Move it to after their last use."
        )
        return replace(culprit, _gives="")._with(Slip("early update", text))
    if _belies(cure, fault.statement, culprit.slip):
        culprit = culprit._with(None)
    is_plainer = cure.kind == "repeated index" or culprit.slip in (None, "rounding")
    if cure.kind and is_plainer:
        culprit = culprit._with(Slip(cure.kind, cure.why))
    return replace(culprit, cure=_as_code(search, fault.statement, cure))


def _belies(cure: Edit, old: ast.stmt, slip: str | None) -> bool:
    """Another slip can give the same numbers. A lost contribution is mended by adding it."""

    def sums(node: ast.AST) -> int:
        parts = [node.value] if isinstance(node, ast.Subscript) else ast.iter_child_nodes(node)
        return isinstance(node, (ast.Add, ast.Sub)) + sum(map(sums, parts))

    if slip == "repeated index":
        return cure.kind == "fork"
    return slip == "fork" and cure.kind != "repeated index" and sums(cure.statement) <= sums(old)


def _as_code(search: Search, old: ast.stmt, edit: Edit) -> str:
    if isinstance(edit.statement, ast.Pass):
        return "pass  # remove the line"
    is_lambda = search.trials.listing.function_of(old).__name__ == "<lambda>"
    return headline(edit.statement).removeprefix("return " if is_lambda else "")


def _entry(outcome: Outcome, name: str, found: Vector, expected: Vector | None) -> Culprit:
    """The entry of one gradient that is furthest off."""
    problem = outcome.problem
    if _shape_text(name, found, problem.point[name].shape):
        return Culprit(name=name)
    if expected is None:
        if not problem.misshapen and (worst := worst_entry(outcome)).name == name:
            return worst
        probes = [p for p in outcome.probes_of(name) if p.is_entry and p.is_wrong[SUM]]
        if not probes:
            return Culprit(name=name)
        probe = max(probes, key=lambda probe: abs(probe.difference[SUM]))
        index, right = problem.locate(probe.entries[0])[1], probe.estimate.slope[SUM]
    else:
        index = _furthest(found.reshape(expected.shape), expected)
        right = expected[index]
    return Culprit(
        name=name,
        index=index,
        expected=float(right),
        found=float(found.reshape(problem.point[name].shape)[index]),
        _derivative=problem.derivative(SUM, entry_name(name, index)),
    )


def _furthest(found: Vector, expected: Vector) -> tuple[int, ...]:
    apart = np.nan_to_num(np.abs(found.astype(float) - expected), nan=np.inf)
    return tuple(map(int, np.unravel_index(np.argmax(apart), apart.shape)))


def _beside(label: str, found: Vector | None, right: Vector | None) -> str:
    if found is None or right is None:
        return ""
    subject = label if label == "the result" else f"`{label}`"
    if found.shape != right.shape and not found.size == right.size == 1:
        return f"{subject} has the shape {found.shape}, but should have {right.shape}"
    index = _furthest(found.reshape(right.shape), right)
    if index:
        subject = (
            f"`{entry_name(label, index)}`"
            if label != "the result"
            else f"entry `{entry_name('', index)}` of the result"
        )
    yours, theirs = found.reshape(right.shape)[index], right[index]
    digits = next((k for k in (4, 7) if format_number(yours, k) != format_number(theirs, k)), 12)
    yours, theirs = (format_number(x, digits) for x in (yours, theirs))
    return f"{subject} is {yours}, but should be {theirs}"


def _shape_text(name: str, found: Vector, shape: tuple[int, ...]) -> str:
    if found.shape == shape or found.size == np.prod(shape) == 1:
        return ""
    return f"The gradient has the shape {found.shape}, but {name} has the shape {shape}."


def _definition(function: Any) -> SourceLine | None:
    code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
    return None if code is None else source_line(code.co_filename, code.co_firstlineno)
