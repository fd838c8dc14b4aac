"""Find a small change to one statement that makes gradients right, at a second point too."""

import ast
from collections.abc import Hashable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from gradviz.checking.lines.case import Case
from gradviz.checking.lines.changes.catalogue import Families, large_changes, small_changes
from gradviz.checking.lines.changes.rewriting import Edit, in_each_term
from gradviz.checking.lines.running.previews import Preview, previews
from gradviz.checking.lines.running.watch import is_same
from gradviz.checking.lines.suspects import Suspects

_BATCH = 100  # of the changes that are previewed in one run
Option = tuple[str, Edit]  # with its family


class Cure(NamedTuple):
    family: str
    edit: Edit
    mended: frozenset[str]
    after: Suspects  # of the run with the change


def attempts(case: Case, old: ast.stmt) -> Iterator[Cure | None]:
    """A step for each change that is tried, so that the statements can take turns."""
    most = 0
    for option in _worth_a_run(case, old):
        cure = option and _tried(case, old, *option, most)
        most = len(cure.mended) if cure else most
        yield cure


def _worth_a_run(case: Case, old: ast.stmt) -> Iterator[Option | None]:
    """A preview costs far less than a run. It rules out the changes that raise, and puts off those
    that do what another does, and the large ones that give none of the Trace's numbers."""
    events = case.run.of[old]
    variables = case.trials.variables(case.run, events[0].spot.scope, old)
    unused = {each.spot.label for each in case.suspects.unused}
    turns = 1 + max(event.turn for event in events)
    small = small_changes(old, variables, unused, case.phrases)
    small = chain(small, [("a whole number", in_each_term(old, _scalings(case)))])
    seen: set[Hashable] = set()
    later: list[Option] = []
    repeats: list[Option] = []
    for options in (_flat(small), large := _flat(large_changes(old, variables, unused, case.phrases))):
        while batch := list(islice(options, _BATCH)):
            found = previews(case.trials, old, [edit.statement for _, edit in batch], turns)
            if found is None or found[0] is None:
                yield from batch
                continue
            yield None
            seen.add(found[0].mark)
            likely, others = [], []
            for option, preview in zip(batch, found[1:], strict=True):
                if preview is None:
                    continue
                if preview.mark in seen:
                    repeats += [option] if turns > len(preview.values) else []
                elif _is_true(case, preview, found[0]):
                    likely.append(option)
                elif _sizes(preview) in ([], _sizes(found[0])) and options is not large:
                    others.append(option)
                else:
                    later.append(option)
                seen.add(preview.mark)
            yield from likely + others
    yield from later + repeats


def _flat(families: Families) -> Iterator[Option]:
    return ((family, edit) for family, edits in families for edit in edits)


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


def _tried(case: Case, old: ast.stmt, family: str, edit: Edit, most: int) -> Cure | None:
    """`most` gradients are mended by a cure that was found before."""
    trials, there = case.trials, case.answers.elsewhere
    mended = case.mended(trials.with_statement(old, edit.statement, {}))
    if len(mended) <= most or there is None:
        return None
    gradients = trials.with_statement(old, edit.statement, there.point)
    if gradients is None or there.wrong({name: gradients[name] for name in mended}):
        return None
    return Cure(family, edit, mended, case.after(trials.watch(change=(old, edit.statement))))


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
