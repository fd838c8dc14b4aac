"""A row for each gradient that the backward code computes."""

import ast
from collections import defaultdict
from typing import Literal, NamedTuple

import numpy as np

from gradviz.checking.lines.running.watch import Event, Key, ancestors, is_alike
from gradviz.checking.lines.search import Search
from gradviz.checking.lines.suspects import is_real
from gradviz.tracing.model import SourceLine

Status = Literal["right", "unsure", "follows", "wrong"]
BY_WEIGHT: tuple[Status, ...] = ("right", "unsure", "follows", "wrong")


class GradientStep(NamedTuple):
    """One gradient of a backward pass, under the name that its author gave it.

    It is "right", "wrong", or "follows" from an earlier slip. It is "unsure" where it may hold
    a slip that could not be pinned to one line.
    """

    name: str
    status: Status
    line: SourceLine | None


def gradient_steps(search: Search) -> list[GradientStep]:
    """The run with every fault mended says what each value of the user's own run should be."""
    run, rtol = search.first, search.truths.rtol
    suspects, after = search.suspects(run), search.suspects(search.last)
    wrong = search.answers.wrong(run.gradients)
    left = search.answers.wrong(search.last.gradients)
    # A supply makes the gradients right whatever came before it, and so hides a second slip there.
    ends = [after.outputs[k] for k in left if k in after.outputs]
    ends += [event for event in search.last.events if event.is_supplied]
    open_events = (e for e in after.behind(ends) if after.is_in_doubt(e) and after.is_matched(e))
    in_doubt = {
        e.spot.key for e in open_events if not search.truths.is_a_piece(np.asarray(e.value))
    }
    unsure = {each.statement for f in search.faults if not f.cure for each in f.others}
    blamed = {fault.statement for fault in search.faults}
    origins = {}
    for name, event in suspects.outputs.items():
        while event.spot.kind in ("returned", "passed") and (source := suspects.source_of(event)):
            event = source
        origins[event.spot.key] = name
    spoilt = ancestors(suspects.outputs[k] for k in wrong if k in suspects.outputs)
    faulty: set[Event] = set()
    forward = suspects.forward

    def is_changed(event: Event) -> bool:
        mended = search.last.at.get((event.spot.key, event.turn))
        return mended is None or not is_alike(event.value, mended.value, rtol)

    # Of `dx, dw = ...` only the part that goes wrong is marked. But `b = a` for `b = a.copy()` has
    # no wrong value, and a loop has none at all.
    wrong_events = set()
    for fault in search.faults:
        events = run.of.get(fault.statement, []) if fault.statement else []
        found = [e for e in events if is_changed(e) or (not fault.cure and e in spoilt)]
        wrong_events.update(found if any(e.spot.kind != "passed" for e in found) else events)

    def status(event: Event) -> Status:
        spot = event.spot
        if event in wrong_events:
            return "wrong"
        if spot.statement in unsure and event in spoilt:
            return "unsure"
        if spot.key in search.trials.supplied and faulty.isdisjoint(event.sources):
            return "unsure" if is_changed(event) else "right"  # it has nothing to follow from
        if is_changed(event) or (left and event in spoilt and faulty.intersection(event.sources)):
            return "follows"
        return "unsure" if spot.key in in_doubt else "right"

    def is_gradient(event: Event) -> bool:
        match = suspects.match(event)
        return bool(match and match.truth.role == "gradient") or event.spot.key in origins

    statuses: dict[Key, set[Status]] = defaultdict(set)
    shown: dict[Key, Event] = {}
    gradients: set[Event] = set()  # and what is computed from one
    for event in run.events:
        spot = event.spot
        if event in forward or not (is_real(event) or spot.statement in blamed):
            continue
        if is_gradient(event) or gradients.intersection(event.sources):
            gradients.add(event)
        statuses[spot.key].add(mark := status(event))
        if mark != "right":
            faulty.add(event)
        is_own = spot.key in origins or (spot.kind != "passed" and not _is_handed_on(event))
        # `return dW, db` would only repeat the rows that those have already.
        is_offered = spot.statement in unsure and spot.kind != "returned"
        is_own = is_own or (spot.kind != "passed" and (mark == "wrong" or is_offered))
        if is_own and (event in gradients or statuses[spot.key] != {"right"}):
            shown.setdefault(spot.key, event)

    listing, steps = search.trials.listing, []
    for key, event in shown.items():
        spot = event.spot
        is_named = spot.kind in ("stored", "updated") or key not in origins
        name = spot.label if is_named else f"gradient of {origins[key]}"
        worst = max(statuses[key], key=BY_WEIGHT.index)
        steps.append(GradientStep(name, worst, listing.line(spot.statement)))
    return steps


def _is_handed_on(event: Event) -> bool:
    """Was it computed elsewhere, as in `return dx` or `dx = relu_backward(dout)`?"""
    statement = event.spot.statement
    is_fetched = event.spot.is_move and (isinstance(statement, ast.Return) or not event.sources)
    return is_fetched or any(
        source.caller is statement and is_alike(source.value, event.value, 0)
        for source in event.sources
    )
