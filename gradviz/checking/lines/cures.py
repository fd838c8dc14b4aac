"""Find a small change to one statement that makes gradients right, at a second point too."""

import ast
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple

import numpy as np

from gradviz.checking.lines.case import Case
from gradviz.checking.lines.changes.catalogue import large_changes, small_changes
from gradviz.checking.lines.changes.rewriting import (
    Edit,
    in_each_term,
    places,
    reads_oddly,
    sizes_of,
    text_of,
)
from gradviz.checking.lines.previews import Preview, previews
from gradviz.checking.lines.running.trials import Allowance
from gradviz.checking.lines.running.watch import Event, is_same
from gradviz.checking.lines.suspects import Suspects, is_real

_BATCH = 100  # of the changes that are previewed in one run
_CLASSIC = ("fork", "repeated index", "whole numbers")  # slips that leave the value as it should be


class Cure(NamedTuple):
    edit: Edit
    mended: frozenset[str]
    after: Suspects  # of the run with the change


def attempts(case: Case, old: ast.stmt, form: str = "") -> Iterator[Cure | None]:
    """A step for each change that is tried, so that the statements can take turns. With a `form`,
    only that is added. Each cure mends more than the one before."""
    most = 0
    for edit in in_each_term(old, [form]) if form else _worth_a_run(case, old):
        if edit and len(mended := _mended(case, old, edit)) > most:
            run = case.trials.watch(change=(old, edit.statement))
            if run is None or not _throws_away(old, run.of.get(edit.statement, [])):
                most = len(mended)
                yield Cure(edit, mended, case.after(run))
                continue
        yield None


def _throws_away(old: ast.stmt, events: list[Event]) -> bool:
    """`dw = 0` would stop an early update from doing harm, and the layer from learning."""
    computes = any(isinstance(node, ast.BinOp) for node, _ in places(old))
    kept = [e.value for e in events if e.spot.kind == "stored" and e.value is not None]
    return computes and bool(kept) and not any(map(np.any, kept))


def plainest(case: Case, old: ast.stmt, cure: Cure, allowance: Allowance) -> Edit:
    """The first cure that was found may be roundabout, as `x / len(y.T)` is beside `x / m`."""

    def cost(edit: Edit) -> int:
        new = edit.statement
        return len(places(new)) + 3 * reads_oddly(new) - len(case.phrases.echoes(new))

    small, _ = _changes(case, old)
    limit, size = cost(cure.edit), len(places(cure.edit.statement))
    edits = (e for e in takewhile(lambda _: allowance, small) if len(places(e.statement)) <= size)
    edits = (e for e in edits if e.kind or not cure.edit.kind)  # keep the reason, if there is one
    plainer = sorted((edit for edit in edits if cost(edit) < limit), key=cost)
    found = _previews(case, old, [cure.edit, *plainer]) if plainer else None
    if found and (model := found[1]):
        # Those that compute what the cure computes are likeliest to work as well.
        pairs = [(e, p) for e, p in zip(plainer, found[2:], strict=True) if p]
        pairs.sort(key=lambda pair: pair[1].mark != model.mark)
        plainer = [edit for edit, _ in pairs]
    working = (e for e in plainer if allowance and _mended(case, old, e) >= cure.mended)
    return next(working, cure.edit)


def caveat(case: Case, old: ast.stmt, edit: Edit) -> str:
    """Why a cure may be right only by chance; or nothing."""
    if far := case.answers.trace and case.answers.shuffled:
        gradients = case.trials.with_statement(old, edit.statement, far.point)
        if far.trace and gradients and far.wrong({case.focus: gradients[case.focus]}):
            return "right at these arguments, but not at all others"
    return "tested only with arrays of these sizes" if _brings_a_size(case, old, edit) else ""


def _brings_a_size(case: Case, old: ast.stmt, edit: Edit) -> bool:
    variables = case.variables(old)
    new, was = (Counter(map(text_of, dict(places(each)))) for each in (edit.statement, old))
    sizes = {*sizes_of(variables), "len"}
    is_counting = isinstance(old, ast.For) or not any(map(is_real, case.run.of[old]))
    least = 0 if is_counting else 4  # a smaller number is as likely to come from a power
    return any(
        text in sizes
        or text.endswith((".shape", ".size"))
        or (text.isdecimal() and int(text) >= least)
        for text in new - was
    )


def _changes(case: Case, old: ast.stmt) -> tuple[Iterator[Edit], Iterator[Edit]]:
    """The small changes, and the large."""
    variables, unused = case.variables(old), {each.spot.label for each in case.suspects.unused}
    given = old, variables, unused, case.phrases
    return small_changes(*given), large_changes(*given)


def _previews(case: Case, old: ast.stmt, edits: list[Edit]) -> list[Preview | None] | None:
    turns = 1 + max(event.turn for event in case.run.of[old])
    return previews(case.trials, old, [edit.statement for edit in edits], turns)


def _worth_a_run(case: Case, old: ast.stmt) -> Iterator[Edit | None]:
    """A preview costs far less than a run. It rules out the changes that raise, and puts off those
    that do what another does, and the large ones that give none of the Trace's numbers. None
    stands for the time that previews took."""
    small, large = _changes(case, old)
    small = chain(small, in_each_term(old, _scalings(case)))
    seen: set[Hashable] = set()
    later: list[Edit] = []
    repeats: list[Edit] = []
    for edits in (small, large):
        while batch := list(islice(edits, _BATCH)):
            own, *found = _previews(case, old, batch) or [None]
            yield None
            if own is None:
                yield from batch
                continue
            seen.add(own.mark)
            likely, others = [], []
            for edit, preview in zip(batch, found, strict=True):
                if preview is None:
                    continue
                if preview.mark in seen:
                    repeats += [] if preview.is_whole else [edit]
                elif edit.kind in _CLASSIC or _is_true(case, preview, own):
                    likely.append(edit)
                elif edits is small and _sizes(preview) in ([], _sizes(own)):
                    others.append(edit)
                else:
                    later.append(edit)
                seen.add(preview.mark)
            yield from likely + others
    yield from later + repeats


def _is_true(case: Case, preview: Preview, own: Preview) -> bool:
    """Does it give one of the Trace's numbers, at the first turn where it differs?"""
    truths = case.suspects.truths
    for new, old in zip(_numbers(preview.values), _numbers(own.values), strict=False):
        if new.dtype.kind in "fb" and not is_same(new, old):
            return (match := truths.match(new)) is not None and truths.is_usual(match)
    return False


def _numbers(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple, dict)):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _numbers(part)
    elif isinstance(value, (np.ndarray, np.generic, float)):
        yield np.asarray(value)


def _sizes(preview: Preview) -> list[int]:
    return [each.size for each in _numbers(preview.values[:1])]


def _mended(case: Case, old: ast.stmt, edit: Edit) -> frozenset[str]:
    """The gradients that it makes right, at both points."""
    trials, there = case.trials, case.answers.elsewhere
    if there and (mended := case.mended(trials.with_statement(old, edit.statement, {}))):
        gradients = trials.with_statement(old, edit.statement, there.point)
        if gradients is not None and not there.wrong({name: gradients[name] for name in mended}):
            return mended
    return frozenset()


def _scalings(case: Case) -> list[str]:
    """The form that undoes it, if a gradient is too large or too small by a whole number."""
    found, right = case.run.gradients[case.focus], case.answers.exact(case.focus)
    if right is None or right.shape != found.shape or not (right.any() and found.any()):
        return []
    ratio = float(np.linalg.norm(found) / np.linalg.norm(right))
    if not 1e-6 < ratio < 1e6 or (whole := round(max(ratio, 1 / ratio))) == 1:
        return []
    scaled, sign = (found / whole, "/") if ratio > 1 else (found * whole, "*")
    return [f"_X_ {sign} {whole}"] if is_same(scaled, right, 1e-4) else []
