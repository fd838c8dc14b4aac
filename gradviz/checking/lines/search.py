"""Find the first line of the user's backward code that computes a wrong value.

1. Watch one plain run, and match its values against the Trace's numbers (suspects.py). No name is
   looked at.
2. Find the values that are provably wrong: supplying one of the Trace's numbers in their place
   makes wrong gradients right (proofs.py).
3. Try changes to the statements, most to the likeliest (cures.py). One that makes the gradients
   right, at a second point too, is a cure.
4. A flipped sign can be undone on any later line, so neither a proof nor a cure settles it. Weigh
   all the signs (weighing/), and name a line only if it is much the likeliest.
5. Keep what mended it, and start again with the gradients that are still wrong.
"""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice
from typing import Any

import numpy as np

from gradviz.base.garbage import uncollected
from gradviz.checking.claims.keys import is_numbers
from gradviz.checking.lines.case import Case
from gradviz.checking.lines.changes.phrases import Phrases
from gradviz.checking.lines.changes.rewriting import Edit
from gradviz.checking.lines.cures import caveat, plainest
from gradviz.checking.lines.proofs import Proof, find_proofs
from gradviz.checking.lines.running.listing import Listing
from gradviz.checking.lines.running.trials import Allowance, Trials, Watched, clock
from gradviz.checking.lines.running.watch import Event, Key, is_alike, is_same
from gradviz.checking.lines.suspects import Suspects, is_real
from gradviz.checking.lines.truths import Truth, Truths
from gradviz.checking.lines.weighing.odds import Candidate, candidates
from gradviz.checking.numeric.ladder import Vector
from gradviz.checking.verdict.answers import Answers
from gradviz.engine.transforms.trees import leaves
from gradviz.tracing.subjects.subject import Point

_SECONDS = 1.9  # from the start of the check; but the search has at least half of it
_FOR_PROOFS, _FOR_CURES = 0.25, 0.9  # of the time that is left
_FOR_ONE_OF_SEVERAL = 0.7  # of that, where another fault may need the rest
_SURE, _POSSIBLE = 0.6, 0.1  # the chance at which a line is named, and at which it is mentioned
_FOR_PLAINNESS = 0.1  # seconds
_MOST_FAULTS = 6


@dataclass(eq=False)
class Located:
    """One fault in the code."""

    names: frozenset[str]  # of the variables whose gradients it spoils
    proof: Proof
    statement: ast.stmt | None  # None if none is likely enough
    others: Sequence[Candidate]  # where else it may be
    gradients: Point  # as they are when the earlier faults are mended
    gradients_elsewhere: Point | None  # the same at the second point
    cure: Edit | None = None
    caveat: str = ""  # why the cure may be right only by chance
    values: tuple[Event, Vector | None] | None = None  # an event, and the value that it should have
    truth: Truth | None = None  # the Trace's number that goes wrong first
    overwrites: str = ""  # the variable that the statement changes, if it only comes too early


@dataclass(eq=False)
class Search:
    trials: Trials
    truths: Truths
    answers: Answers
    first: Watched
    last: Watched  # the run with every mend that was found
    faults: list[Located] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.suspects, self._forward = cache(self._suspects), self._forward_places()
        self._ends = self._ends_of_twins()

    @cached_property
    def _phrases(self) -> Phrases:
        both = Listing(self.trials.author.functions(with_forward=True))
        return Phrases(both.trees.values(), self.trials.listing.names)

    def run(self, allowance: Allowance) -> None:
        pending = self.answers.wrong(self.first.gradients)
        for _ in range(_MOST_FAULTS):
            outputs = self.suspects(self.last).outputs
            if not (pending := [name for name in pending if name in outputs]):
                return
            case = Case(self.trials, self.answers, self._phrases, self.suspects, self.last, pending)
            fault = self._locate(case, allowance)
            self._mend(fault)
            if fault.cure:
                self._drop_symptoms(fault)
            if same := next((f for f in self.faults if _is_one_fault(f, fault)), None):
                same.names |= fault.names
            else:
                self.faults.append(fault)
            still_wrong = self.answers.wrong(self.last.gradients)
            pending = [k for k in pending if k in still_wrong and k not in fault.names]

    def _drop_symptoms(self, cured: Located) -> None:
        """A cure may also mend what an earlier round could only supply."""
        uncured = [fault for fault in self.faults if not fault.cure]
        if uncured and (gradients := self.trials.as_it_is({})):
            wrong = self.answers.wrong(gradients)
            for fault in (fault for fault in uncured if fault.names.isdisjoint(wrong)):
                self.faults.remove(fault)
                cured.names |= fault.names
                cured.gradients, cured.gradients_elsewhere = (
                    fault.gradients,
                    fault.gradients_elsewhere,
                )

    def _suspects(self, run: Watched) -> Suspects:
        wrong = self.answers.wrong(run.gradients)
        return Suspects(run, self.truths, wrong, self.answers.loss, self._forward, self._ends)

    def _forward_places(self) -> set[Key]:
        """Those that compute the Trace's values, on the very lines that made the Trace."""
        trace, listing = self.answers.trace, self.trials.listing
        lines = {node.line for node in trace.nodes if node.operation} if trace else set()
        places = {
            key
            for key, turns in self.first.turns.items()
            if listing.line(turns[0].spot.statement) in lines
            for event in turns[:8]
            if is_real(event) and self.truths.is_a_value(event.value)
        }
        # So is what it keeps on the way, such as a running mean that the output never uses.
        ends: dict[int, int] = {}
        for scope, line, *_ in places:
            ends[scope] = max(ends.get(scope, 0), line)
        kept = (
            key
            for key, (event, *_) in self.first.turns.items()
            if "." in event.spot.label and event.spot.kind in ("stored", "updated")
        )
        return places | {key for key in kept if key[1] < ends.get(key[0], 0)}

    def _ends_of_twins(self) -> dict[str, Key]:
        """Where two gradients are equal, their numbers do not tell which place gives which."""
        gradients, ends = self.first.gradients, {}
        for name, value in gradients.items():
            twins = sum(is_alike(value, other, 0) for other in gradients.values())
            for event in islice(self.first.holding(value), 3 * twins) if 1 < twins < 5 else ():
                moved = self.trials.with_values(event, [None] * event.turn + [value + 1])
                if moved and not is_same(moved[name], value):
                    ends[name] = event.spot.key
                    break
        return ends

    def elsewhere(self) -> Point | None:
        """The gradients at the second point, with the cures so far."""
        there = self.answers.elsewhere
        return None if there is None else self.trials.as_it_is(there.point)

    def _locate(self, case: Case, allowance: Allowance) -> Located:
        proofs = find_proofs(case, Allowance(allowance.left * _FOR_PROOFS))
        share = _FOR_CURES * (1 if proofs[0].mended >= {*case.pending} else _FOR_ONE_OF_SEVERAL)
        found = candidates(case, proofs, Allowance(allowance.left * share))
        best = next((each for each in found if each.chance >= _SURE), None)
        own = [p for p in proofs if best and p.event.spot.statement is best.statement]
        proof = (own + proofs)[0]
        others = [each for each in found if each.chance >= _POSSIBLE and each is not best]
        statement = best and best.statement
        fault = Located(
            proof.mended, proof, statement, others, self.last.gradients, self.elsewhere()
        )
        fault.truth = proof.supply.truth if own and proof.supply else None
        if best and best.cure:
            fault.names = best.cure.mended
            fault.cure = plainest(case, best.statement, best.cure, Allowance(_FOR_PLAINNESS))
            fault.caveat = caveat(case, best.statement, fault.cure)
            if isinstance(fault.cure.statement, ast.Pass):
                fault.overwrites = self._overwritten(best.statement)
        elif not own:  # a slip there may spoil more than the proof mends
            suspected = [best] if best else others
            events = {event for each in suspected for event in case.run.of[each.statement]}
            fault.names |= {k for k, feeding in case.feeding.items() if feeding & events}
        return fault

    def _overwritten(self, statement: Any) -> str:
        target = ast.unparse(getattr(statement, "target", None) or statement.targets[0])
        scope = next(e.spot.scope for e in self.last.events if e.spot.statement is statement)
        held = self.last.variables[scope].get(target)
        plain = self.answers.claim.plain
        arrays = [np.asarray(x) for x in leaves(plain.args if plain else ()) if is_numbers(x)]
        is_weight = held and any(np.any(x) and is_same(np.asarray(held.first), x) for x in arrays)
        return f"`{target}`" if is_weight else ""

    def _mend(self, fault: Located) -> None:
        before, (event, mended, _, supply) = self.last, fault.proof
        if fault.cure and fault.statement:
            self.trials.keep(fault.statement, fault.cure.statement)
        elif supply is not None:
            self.trials.supply(supply.event.spot.key, supply.values)
        else:
            fault.values = event, self.answers.exact(min(mended))
            return
        self.last = self.trials.watch() or before
        changed = [
            (old, new.value)
            for old in before.events
            if (new := self.last.at.get((old.spot.key, old.turn))) and old.value is not None
            if old.spot.kind != "steer" and new.value is not None
            if not is_alike(old.value, new.value, self.truths.rtol)
        ]
        statement = fault.statement or event.spot.statement
        changed.sort(
            key=lambda p: (p[0].spot.statement is not statement, p[0].spot.kind == "passed")
        )
        fault.values = next(iter(changed), None)
        if supply is not None and not fault.cure and event is not supply.event:
            fault.values = event, supply.values[supply.event.turn]


def searched(answers: Answers, batch_sizes: frozenset[int], start: float) -> Search | None:
    """None if the backward code cannot be watched: it has no source, or runs too long. The check
    began at `start`, by the clock of an Allowance."""
    claim = answers.claim
    if claim.author is None or not (trials := Trials(claim.author)).listing.trees:
        return None
    if (first := trials.watch()) is None:
        return None
    # With the hooks in it, it must still be the user's code.
    if not all(is_alike(first.gradients[k], g, answers.rtol) for k, g in claim.values.items()):
        return None
    made = [(turns[0].value, len(turns)) for turns in first.turns.values() if turns[1:]]
    loops = {(value.size, count) for value, count in made if value is not None}
    truths = Truths(answers.trace, claim.sites, batch_sizes, loops, max(answers.rtol, 1e-7))
    search = Search(trials, truths, answers, first, first)
    with uncollected():  # one collection can take a tenth of the time
        search.run(Allowance(max(start + _SECONDS - clock(), _SECONDS / 2)))
    return search


def _is_one_fault(a: Located, b: Located) -> bool:
    """A helper that serves two layers may be found at fault for each."""
    return a.statement is b.statement is not None and not a.cure
