"""What speaks for or against a statement, before any change to it is tried."""

import ast
from collections.abc import Iterable, Sequence

from functools import lru_cache
from gradviz.checking.lines.case import Case
from gradviz.checking.lines.changes.rewriting import places, text_of
from gradviz.checking.lines.proofs import Proof
from gradviz.checking.lines.running.watch import Event, ancestors
from gradviz.checking.lines.suspects import Suspects, is_real, only_hands_on, skips_a_step

Signs = dict[str, object]  # those that are true count
_FALSE = {"an unknown number", "a multiple of a true number"}


class Evidence:
    """The signs of each statement of a round."""

    def __init__(self, case: Case, proofs: Sequence[Proof]) -> None:
        self.case, self.suspects, self.best = case, case.suspects, proofs[0]
        self.proofs = {proof.event.spot.statement: proof for proof in proofs}
        self.feeding = case.feeding[case.focus]
        self.own = {
            statement: [e for e in events if e in self.feeding] or events
            for statement, events in case.run.of.items()
        }
        self.gives = {s: gives(self.suspects, events) for s, events in self.own.items()}
        odd = [s for s in case.statements if self.gives[s] & _FALSE and self._is_open(s)]
        self.odd = sorted(odd, key=self._first_odd)
        self.widest = [p for p in proofs if len(p.mended) == len(self.best.mended)]
        self.behind = {p.event: _statements(ancestors([p.event])) for p in self.widest}
        forward = (s for s in case.run.of if s not in {*case.statements})
        self.ends = {case.run.of[s][0].spot.scope: s.lineno for s in forward}
        true = (s for s, kinds in self.gives.items() if kinds & {"a gradient", "a share"})
        self.backward = {self.own[s][0].spot.scope for s in true}
        self.backward |= {event.spot.scope for event in self.suspects.outputs.values()}
        self.distances = self.suspects.distances(self.best.event)

    def of(self, statement: ast.stmt) -> Signs:
        return {
            **self._form(statement),
            **self._flow(statement),
            **self._values(statement),
            **self._proofs(statement),
        }

    def _is_open(self, statement: ast.stmt) -> bool:
        return any(e in self.feeding and e not in self.suspects.cleared for e in self.own[statement])

    def _first_odd(self, statement: ast.stmt) -> int:
        events = _results(self.suspects, self.own[statement])
        return min(e.number for e in events if _kind(self.suspects, e) in _FALSE)

    def _form(self, statement: ast.stmt) -> Signs:
        suspects, events = self.suspects, self.own[statement]
        made = [e for e in events if e.spot.kind != "passed"] or events
        count = sum(isinstance(n, (ast.BinOp, ast.Call, ast.Compare)) for n, _ in places(statement))
        value = getattr(statement, "value", None)
        sources = filter(None, map(suspects.source_of, made))
        scopes = {source.spot.scope for source in sources} - {events[0].spot.scope}
        return {
            "is a loop": isinstance(statement, (ast.For, ast.While)),
            "is a branch": isinstance(statement, ast.If),
            "is a return": isinstance(statement, ast.Return),
            "is a call": isinstance(statement, ast.Expr),
            "adds to a sum": isinstance(statement, ast.AugAssign),
            "unpacks": isinstance(getattr(statement, "targets", [None])[0], ast.Tuple),
            "has no operation": count == 0,
            "has two operations or more": count > 1,
            "has four operations or more": count > 3,
            "has seven operations or more": count > 6,
            "has an index": any(isinstance(n, ast.Subscript) for n, _ in places(statement)),
            "only hands on": all(map(only_hands_on, events)),
            "only renames": any(map(skips_a_step, events)),
            "only renames a gradient": any(map(suspects.is_idle, events)),
            "changes nothing": not any(map(suspects.is_its_work, events)),
            "takes a function's result": scopes,
            "takes the results of several functions": len(scopes) > 1,
            "is written elsewhere too": value
            and text_of(value) in self.case.phrases.echoes(statement),
            "comes before a line of the forward pass": statement.lineno
            < self.ends.get(events[0].spot.scope, 0),
            "is in a function of the forward pass": events[0].spot.scope in self.ends
            and events[0].spot.scope not in self.backward,
            "adds up terms": isinstance(getattr(value, "op", None), (ast.Add, ast.Sub)),
            "is in a loop": any(e.turn for e in events),
            "is in a helper": len({e.caller for e in events}) > 1,
        }

    def _flow(self, statement: ast.stmt) -> Signs:
        case, suspects, events = self.case, self.suspects, self.own[statement]
        everything = case.run.of[statement]
        fed = [k for k, feeding in case.feeding.items() if not feeding.isdisjoint(everything)]
        unused = [e for e in suspects.unused if e.spot.scope is events[0].spot.scope]
        return {
            "feeds the wrong gradient": case.focus in fed,
            "feeds every wrong gradient": len(fed) == len(case.pending),
            "feeds all that the best supply mends": self.best.mended <= {*fed},
            "gives the wrong gradient": case.origins[case.focus].spot.statement is statement,
            "always feeds a right gradient": suspects.cleared.issuperset(events),
            "sometimes feeds a right gradient": any(
                e in suspects.cleared and is_real(e) and e.value.any() for e in everything
            ),
            "always feeds a true number": suspects.vouched.issuperset(events),
            "sometimes feeds a true number": not suspects.vouched.isdisjoint(events),
            "is in doubt": any(map(suspects.is_in_doubt, events)),
            "is in doubt, and false": any(map(suspects.is_in_doubt, events))
            and statement in self.odd,
            "is never read": any(e.spot.statement is statement for e in unused),
            "follows what is never read": any(
                0 < statement.lineno - e.spot.statement.lineno <= 2 for e in unused
            ),
        }

    def _values(self, statement: ast.stmt) -> Signs:
        suspects, events, kinds = self.suspects, self.own[statement], self.gives[statement]
        sources = {s for e in events[:200] for s in e.sources if s.spot.statement is not statement}
        read = _statements(suspects.origin(s) for s in sources if s not in suspects.cleared)
        reads_odd = any(s in self.odd for s in read - {statement})
        is_odd = statement in self.odd
        return {
            **{f"gives {kind}": True for kind in kinds},
            "gives a gradient that is yet to be divided": any(
                map(suspects.is_undivided, events[:20])
            ),
            "gives a true number in another shape or scale": not kinds & _FALSE
            and "a gradient" in kinds
            and not any(map(suspects.is_exact, events[:20])),
            "gives true numbers, and then false ones": is_odd
            and suspects.is_explained(_results(suspects, events)[0]),
            "is the only one with a false number": self.odd == [statement],
            "is the first with a false number": statement in self.odd[:1],
            "is the second with a false number": statement in self.odd[1:2],
            "makes a false number of true ones": is_odd and not reads_odd,
            "makes a true number of false ones": reads_odd and not is_odd,
            "reads a false number": reads_odd,
            "comes just before the first false number": bool(self.odd)
            and any(
                s.spot.statement is statement for e in self.own[self.odd[0]][:50] for s in e.sources
            )
            and statement is not self.odd[0],
        }

    def _proofs(self, statement: ast.stmt) -> Signs:
        best, proof = self.best, self.proofs.get(statement)
        is_widest = proof is not None and proof.event in self.behind
        earlier = [
            p
            for p in self.widest
            if p is not proof and p.supply
            if p.event in ancestors(self.own[statement][:1] + ([proof.event] if proof else []))
        ]
        is_behind = statement in self.behind[best.event] and proof is not best
        distance = min(self.distances.get(e, 9) for e in self.own[statement])
        there = best.after.run.of.get(statement, [])
        is_still_odd = is_behind and gives(best.after, there) & _FALSE
        return {
            "a supply mends it": proof and proof.supply,
            "a supply mends most": is_widest,
            "has the best supply": proof is best,
            "its supply does as well as the best": is_widest
            and proof.after.merit[:2] == best.after.merit[:2],
            "has a supply, and makes its value": is_widest
            and self.suspects.is_its_work(proof.event),
            "has a supply for a true number": is_widest and self.suspects.is_explained(proof.event),
            "has a supply for an argument": is_widest and proof.event.spot.is_argument,
            "comes after a supply": earlier,
            "feeds the best supply": is_behind,
            "feeds the best supply directly": is_behind and distance <= 1.1,
            "feeds every supply": all(statement in each for each in self.behind.values()),
            "is false even with the best supply": is_still_odd,
            "is in doubt even with the best supply": is_behind
            and any(map(best.after.is_in_doubt, there)),
            "is in doubt and false even with the best supply": is_still_odd
            and any(map(best.after.is_in_doubt, there)),
            "has a supply, but a line before it stays false": is_widest
            and any(
                gives(best.after, best.after.run.of.get(s, [])) & _FALSE
                for s in self.odd
                if s is not statement and s in self.behind[proof.event]
            ),
            "feeds a right gradient with the best supply": is_behind
            and best.after.cleared.issuperset(there),
        }


def gives(suspects: Suspects, events: Sequence[Event]) -> set[str]:
    """The kinds of value among a statement's events."""
    return {_kind(suspects, event) for event in _results(suspects, events)} - {""}


@lru_cache(16)
def false_lines(suspects: Suspects) -> int:
    return sum(bool(gives(suspects, events) & _FALSE) for events in suspects.run.of.values())


def _results(suspects: Suspects, events: Sequence[Event]) -> list[Event]:
    """Of an array that is written to bit by bit: what is written, and its last state."""
    made = [e for e in events if e.spot.kind not in ("passed", "updated")]
    if updates := [e for e in events if e.spot.kind == "updated"]:
        made += [s for e in updates for s in e.sources[-3:] if _is_the_term(s, e)] or updates[-1:]
    return [e for e in made or events if suspects.is_matched(e)]


def _is_the_term(source: Event, update: Event) -> bool:
    return source.spot.statement is update.spot.statement and source.number == update.number - 1


def _kind(suspects: Suspects, event: Event) -> str:
    if event.value is None or event.spot.kind == "steer":
        return ""
    if not is_real(event):
        return "a whole number"
    if not event.value.any():
        return "zeros"
    if (match := suspects.match(event)) is None:
        if event.value.dtype == bool:
            return "a mask"
        return "a piece" if suspects.truths.is_a_piece(event.value) else "an unknown number"
    if not suspects.is_explained(event):
        return "a multiple of a true number"
    truth = match.truth
    if truth.role == "gradient":
        return "a share" if truth.is_share or not truth.is_telling else "a gradient"
    return "a forward value" if truth.role == "value" else "a local derivative"


def _statements(events: Iterable[Event]) -> set[ast.stmt]:
    return {event.spot.statement for event in events}
