"""Put an Outcome into words."""

import functools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from gradviz.base.text import format_number
from gradviz.checking.blame.by_hand import Blame
from gradviz.checking.blame.culprit import Culprit
from gradviz.checking.claims.claim import Claim, listed
from gradviz.checking.lines.rows import GradientStep, Status
from gradviz.checking.numeric.judgement import Verdict
from gradviz.checking.numeric.problem import SUM
from gradviz.checking.report.evidence import curve_of, max_rel_error, table_of
from gradviz.checking.report.faults import where_to_look, with_faults
from gradviz.checking.report.report import Report
from gradviz.checking.report.sheet import Sheet
from gradviz.checking.verdict.outcome import Outcome
from gradviz.tracing.trace import Trace

# A longer graph takes seconds to derive, and seldom has a short formula.
_FEW_OPERATIONS, _MOST_OPERATIONS = 16, 32
# Data need no gradient, and only its name tells a forgotten weight from data.
_WEIGHTS = re.compile(r"\b(w|b|bias|weights?|theta|gamma|beta|params|parameters)_?\d*\b", re.I)


def write_up(
    outcome: Outcome,
    blame: Blame,
    notes: list[str],
    claim: Claim | None = None,
    is_late: bool = False,
) -> Report:
    problem, exact, numeric = (
        outcome.problem,
        outcome.exact,
        np.full(len(outcome.problem.x), np.nan),
    )
    for probe in outcome.probes:
        if probe.is_entry and np.isfinite(probe.error[SUM]):
            numeric[probe.entries] = probe.estimate.slope[SUM]
    error = max_rel_error(outcome)
    culprit = next(iter(blame.culprits), None)
    headline = _headline(outcome, blame)
    if outcome.verdict == "pass":  # what a pass leaves open belongs in its first line
        gaps, notes = _gaps(notes, claim.unchecked if claim else [])
        headline = " ".join([headline, *gaps])
    elif culprit and not (culprit.slip or culprit.cure or outcome.is_engine) and 0 < error < 1e-3:
        headline += (
            " It is right to three digits. If that is because the forward pass has a small "
            "constant, as in log(p + 1e-5), pass rtol=1e-3."
        )
    heads, rows = table_of(outcome)
    witnesses = (("SymPy", _of_sympy(outcome)), ("Differences", _of_differences(outcome, error)))
    methods = (*_right_formulas(outcome, claim, is_late), *witnesses)
    notes = [*filter(None, [outcome.belief]), *notes, *_notes(outcome)]
    sheet = Sheet(
        outcome.verdict, headline, heads, rows, (), methods, tuple(notes), curve_of(outcome)
    )
    sheet = with_faults(sheet, blame.culprits, blame.steps)
    steps = tuple(blame.steps) or tuple(_by_variable(outcome))
    return Report(
        outcome.verdict,
        " ".join(filter(None, [headline, culprit.explanation if culprit else ""])),
        {**problem.split(problem.claims[SUM].copy()), **problem.misshapen},
        problem.split(numeric),
        problem.split(exact.gradients[SUM]) if SUM in exact.gradients else {},
        error,
        culprit,
        steps=steps,
        _sheet=sheet,
        _others=tuple(blame.culprits[1:]),
        _trace=blame.trace,
    )


def _gaps(notes: list[str], unchecked: list[str]) -> tuple[list[str], list[str]]:
    """What the first line says of missing gradients, and the other notes."""
    gaps = [note for note in notes if note.startswith("No gradient")]
    notes = [note for note in notes if note not in gaps]
    told = {word.rstrip(",") for gap in gaps for word in gap.split()}
    if names := [name for name in unchecked if name not in told]:
        is_urgent = any(map(_WEIGHTS.search, names))
        (gaps if is_urgent else notes).append(f"No gradient was given for {listed(names)}.")
    return gaps, notes


def _by_variable(outcome: Outcome) -> Iterator[GradientStep]:
    problem = outcome.problem
    for name, span in problem.spans.items():
        status: Status = "right" if outcome.verdict == "pass" else "unsure"
        if outcome.verdict == "fail":
            is_worst = not problem.misshapen and span.start <= outcome.fault.entry < span.stop
            probes = outcome.probes_of(name)
            is_wrong = is_worst or any(probe.is_wrong.any() for probe in probes)
            status = "wrong" if is_wrong else "right" if probes else "unsure"
        yield GradientStep(name, status, None)


def without_numbers(headline: str, culprit: Culprit | None = None) -> Report:
    """A failure, or with no culprit a doubt, that leaves no table to show."""
    return report_of("fail" if culprit else "inconclusive", headline, [culprit] if culprit else [])


def report_of(
    verdict: Verdict,
    headline: str,
    culprits: Sequence[Culprit] = (),
    steps: Sequence[GradientStep] = (),
    notes: Sequence[str] = (),
    trace: Trace | None = None,
) -> Report:
    """A Report on findings that were made elsewhere. Steps that have lines are shown as code."""
    sheet = with_faults(Sheet(verdict, headline, notes=tuple(notes)), culprits, steps)
    first = next(iter(culprits), None)
    return Report(
        verdict,
        f"{headline} {first.explanation}".strip() if first else headline,
        {},
        {},
        {},
        float("nan"),
        first,
        steps=tuple(steps),
        _sheet=sheet,
        _others=tuple(culprits[1:]),
        _trace=trace,
    )


def _all_zeros(outcome: Outcome) -> list[str]:
    """The arrays whose gradient by hand is 0 throughout."""
    claims = outcome.problem.split(outcome.problem.claims[SUM])
    zeros = [
        k for k, g in claims.items() if g.size > 1 and not g.any() and k not in outcome.ignored
    ]
    return [] if outcome.is_engine or len(outcome.problem.rows) > 1 else zeros


def _headline(outcome: Outcome, blame: Blame) -> str:
    whose = "Autodiff" if outcome.is_engine else "Your gradient"
    order = len(outcome.problem.rows[SUM].seeds)
    if blame.culprits:
        whose = "The gradient" if outcome.is_engine else whose
        what = f"The derivative of order {order}" if order > 1 else whose
        names = listed(list(blame.wrong) or [str(blame.culprits[0].name)], 5)
        return f"{what} with respect to {names} is wrong.{where_to_look(blame.culprits)}"
    if outcome.verdict == "inconclusive":
        return outcome.doubt
    witnesses = {
        "autodiff": outcome.matches_autodiff,
        "SymPy": outcome.opinion == "agrees",
        "finite differences": outcome.numeric.verdict == "pass",
    }
    agreeing = listed([name for name, agrees in witnesses.items() if agrees])
    text = f"{whose} agrees with {agreeing}" + (f", up to order {order}." if order > 1 else ".")
    if outcome.ignored:
        text += f" But the function ignores {listed(outcome.ignored)}, where 0 proves nothing."
    if outcome.constants:
        text += (
            f" But {listed(outcome.constants)}, which can hide a slip. Check with random values."
        )
    if zeros := _all_zeros(outcome):
        text += (
            f" But that of {listed(zeros)} is all zeros here, as with dead ReLUs or weights of 0, "
            "and most wrong code gives zeros too."
        )
    return text


def _of_sympy(outcome: Outcome) -> str:
    exact = outcome.exact
    text = exact.summary
    if exact.gradients and not outcome.is_engine:
        text = {
            "agrees": "its exact gradient matches yours at this point",
            "differs": "its exact gradient differs from yours",
            "rounding": "its exact gradient differs from yours by what rounding can cause",
            "silent": "skipped: it did not finish",
        }[outcome.opinion]
    elif exact.confirms_rules and outcome.opinion == "differs" and len(outcome.problem.value) == 1:
        text += ", but only where the upstream gradient is 1"
    if exact.conditions and not text.startswith("skipped"):
        text += f", provided that {'; '.join(exact.conditions)}"
    return text


def _right_formulas(outcome: Outcome, claim: Claim | None, is_late: bool) -> list[tuple[str, str]]:
    """For the arrays whose gradient by hand is wrong: what a textbook would write."""
    problem, subject = outcome.problem, outcome.subject
    if outcome.verdict != "fail" or claim is None or subject is None:
        return []
    if claim.dout is None and len(problem.value) > 1:
        return []
    operations = sum(node.op is not None for node in subject.record()[0].nodes)
    if operations > (_FEW_OPERATIONS if is_late else _MOST_OPERATIONS):
        return []
    from gradviz.symbolic.matrix.cure import right_formulas

    wrong = [problem.locate(p.entries[0])[0] for p in outcome.probes if p.is_wrong.any()]
    names = dict.fromkeys([*problem.misshapen, *wrong])
    if (plain := claim.plain) is not None and claim.dout is None:
        # A graph's unnamed output takes its function's name, so give it the one in the table.
        function = functools.wraps(plain.function, updated=())(functools.partial(plain.function))
        function.__name__ = problem.rows[SUM].name[0]
        plain = plain.variant(function)
    found = right_formulas(subject, names, plain, claim.dout)
    return [("Formula", "; ".join(found))] if found else []


def _of_differences(outcome: Outcome, error: float) -> str:
    numeric, survey = outcome.numeric, outcome.numeric.survey
    if survey is None:
        return f"skipped: {numeric.cause}"
    entries = sum(probe.is_entry for probe in survey.probes)
    size, directions = len(outcome.problem.x), len(survey.probes) - entries
    where = f"{entries} of {size:,} entries and {directions} directions"
    if not directions:
        where = "1 entry" if size == 1 else f"all {size} entries"
    if numeric.verdict == "inconclusive" or outcome.problem.misshapen:
        return f"no verdict from {where}" + (f" ({numeric.cause})" if numeric.cause else "")
    word = "agree" if numeric.verdict == "pass" else "disagree"
    return f"{word}: relative error up to {format_number(error, 2)} over {where}"


def _notes(outcome: Outcome) -> list[str]:
    problem, notes = outcome.problem, []
    if len(problem.rows) > 1 and len(problem.rows[SUM].seeds[0][0].flat) > 1:
        checked = "A sum with random weights r was"
        if len(problem.rows) > 2:
            checked = "Each entry of it, and a sum with random weights r, were"
        notes.append(f"Σ is the sum of the output. {checked} checked too.")
    elif (
        len(problem.value) > 1
        and np.all(problem.rows[SUM].weights == 1)
        and outcome.verdict == "pass"
    ):
        notes.append(
            "This is the gradient of the output's sum. An upstream gradient of ones hides many "
            "slips: gv.check_layer draws a random one."
        )
    elif problem.rows[SUM].name == ("L",) and len(problem.rows) == 1 and len(problem.value) > 1:
        notes.append("L is the sum of dout * out, so dout is its gradient by the output.")
    is_flat = all((np.abs(p.estimate.slope) <= p.error).all() for p in outcome.probes)
    if (
        outcome.verdict == "pass"
        and is_flat
        and not any(map(np.any, outcome.exact.gradients.values()))
    ):
        notes.append(
            "The gradient is zero here, as far as can be measured, and so are many wrong ones. "
            "Check at another point too."
        )
    if outcome.opinion == "rounding" and outcome.verdict != "fail":
        notes.append("SymPy's numbers differ, but by no more than rounding can cause.")
    if outcome.verdict == "pass" and (problem.is_single or problem.epsilon > 1e-10):
        notes.append("Some of this ran in float32, so an error under 0.2% may not show.")
    return notes
