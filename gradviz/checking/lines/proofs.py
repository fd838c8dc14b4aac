"""Prove a value wrong: with one of the Trace's numbers in its place, gradients come out right."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gradviz.checking.lines.case import Case
from gradviz.checking.lines.running.trials import Allowance
from gradviz.checking.lines.running.watch import Event, Key
from gradviz.checking.lines.supplies import Supply, supplies
from gradviz.checking.lines.suspects import Suspects, is_real, skips_a_step

_MOST_SUPPLIES, _MOST_WATCHED = 36, 5


class Proof(NamedTuple):
    """That an event is wrong: with a supply at its Spot, the gradients in `mended` are right."""

    event: Event
    mended: frozenset[str]
    after: Suspects  # of the run with the supply
    supply: Supply | None = None  # None if the event is itself a wrong gradient


def find_proofs(case: Case, allowance: Allowance) -> list[Proof]:
    """One for each statement that has any. The first mends most, and then leaves the code most
    like a right backward pass."""
    suspects, start = case.suspects, case.origins[case.focus]
    names = frozenset(k for k, e in case.origins.items() if e.spot.key == start.spot.key)
    found = [*_proofs(case, allowance), Proof(start, names, suspects)]
    # A value that is only handed on is watched if there is room.
    found.sort(key=lambda p: (-len(p.mended), not suspects.is_its_work(p.event), p.event.number))
    proofs: dict[ast.stmt, Proof] = {}
    for proof in found:
        if (statement := proof.event.spot.statement) not in proofs:
            if proof.supply and len(proofs) < _MOST_WATCHED:
                run = case.trials.watch(supply=(proof.event, proof.supply.values))
                proof = proof._replace(after=case.after(run))
            proofs[statement] = proof
    return sorted(
        proofs.values(),
        key=lambda p: (-len(p.mended), not p.supply, -p.after.merit.computed, p.after.merit.odd),
    )


def _proofs(case: Case, allowance: Allowance) -> Iterator[Proof]:
    """Each place has its turn by its rank, and by how many supplies it has had."""
    suspects, turns, count = case.suspects, case.run.turns, len(case.pending)
    ranks: dict[Key, float] = {}
    for event, rank in case.ranks.items():
        if event.spot.key not in ranks and _is_a_step(event, suspects):
            ranks[event.spot.key] = rank
    options = {key: supplies(turns[key], case.ranks, suspects) for key in ranks}
    tried, most = dict.fromkeys(ranks, 0), dict.fromkeys(ranks, _MOST_SUPPLIES)
    is_found = False
    while allowance and (keys := [key for key in ranks if tried[key] < most[key]]):
        key = min(keys, key=lambda key: ranks[key] + tried[key] / 3)
        tried[key] += 1
        if (supply := next(options[key], None)) is None:
            del ranks[key]
            continue
        gradients = case.trials.with_values(supply.event, supply.values)
        if not (mended := case.mended(gradients).intersection(case.pending)):
            continue
        yield Proof(supply.event, mended, suspects, supply)
        if len(mended) == count or not turns[key][1:]:
            del ranks[key]
        if len(mended) < count:
            continue
        # From now on, the question is whether it is only the symptom of what feeds it.
        if not is_found:
            is_found, most = (
                True,
                dict.fromkeys(ranks, 6 if suspects.is_explained(supply.event) else 2),
            )
        for event, distance in suspects.distances(supply.event).items():
            if (other := event.spot.key) in ranks:
                ranks[other] = min(ranks[other], distance)
                most[other] = max(most[other], _MOST_SUPPLIES // (1 if distance <= 1 else 2))


def _is_a_step(event: Event, suspects: Suspects) -> bool:
    """As against a blank array, or a value of the forward pass that is only unpacked."""
    if suspects.is_forward_code(event) or not is_real(event):
        return False
    if event.spot.is_argument:  # the wrong one of the forward values is a matter for cures.py
        match = suspects.match(event)
        is_gradient = match.truth.role == "gradient" if match else not np.any(event.value)
        return is_gradient and not _serves_several(event, suspects)
    if _is_fetched(event, suspects):
        return skips_a_step(event)
    return bool(event.sources or np.any(event.value))


def _is_fetched(event: Event, suspects: Suspects) -> bool:
    """`s = self.out` may be a slope with a factor missing, or a fetch for a line that lacks it."""
    match, spot = suspects.match(event), event.spot
    is_unpacked = isinstance(getattr(spot.statement, "targets", [None])[0], ast.Tuple)
    is_unpacked = is_unpacked and isinstance(getattr(spot.statement, "value", None), ast.Call)
    is_read = (spot.is_move or is_unpacked) and spot.kind != "passed"
    return bool(match and match.truth.role == "value" and is_read)


def _serves_several(event: Event, suspects: Suspects) -> bool:
    """As in `for layer in layers: g = layer.backward(g)`, where a supply would hide any slip."""
    turns = {*suspects.run.turns[event.spot.key]}
    readers = {e.spot.scope for e in suspects.run.events if not turns.isdisjoint(e.sources)}
    return len(readers - {event.spot.scope}) > 1
