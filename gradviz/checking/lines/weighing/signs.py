"""What speaks for or against a statement, before any change to it is tried."""

import ast
from collections.abc import Iterable, Sequence

from gradviz.checking.lines.case import Case
from gradviz.checking.lines.changes.rewriting import places
from gradviz.checking.lines.proofs import Proof
from gradviz.checking.lines.running.watch import Event, ancestors
from gradviz.checking.lines.suspects import is_real
from gradviz.checking.lines.weighing.kinds import kinds

Signs = dict[str, object]  # each holds if its value is true
_MOST_TURNS = 50  # that are looked at, where the later ones tell nothing new


class Evidence:
    """The signs of the statements of one round. `proofs` has the best first."""

    def __init__(self, case: Case, proofs: Sequence[Proof]) -> None:
        self.case, self.best = case, proofs[0]
        self._proofs = {proof.event.spot.statement: proof for proof in proofs}
        widest = (proof for proof in proofs if len(proof.mended) == len(self.best.mended))
        self._behind = {proof.event: statements_of(ancestors([proof.event])) for proof in widest}
        suspects, feeding = case.suspects, case.feeding[case.focus]
        # A line such as `return dx, dw` is judged by the part that goes wrong.
        self.own = {s: [e for e in made if e in feeding] or made for s, made in case.run.of.items()}
        self._kinds = {s: kinds(suspects, events) for s, events in self.own.items()}
        unproved = statements_of(feeding - suspects.cleared)
        false = [s for s in case.statements if s in unproved and "false" in self._kinds[s]]
        self._false = sorted(false, key=lambda s: self._kinds[s]["false"].number)
        scopes = {statement: events[0].spot.scope for statement, events in self.own.items()}
        forward = (s for s in scopes if s not in case.statements)
        self._forward_ends = {scopes[s]: s.lineno for s in forward}
        self._backward = {scopes[s] for s in scopes if {"gradient", "share"} & {*self._kinds[s]}}
        self._backward |= {event.spot.scope for event in suspects.outputs.values()}

    def of(self, statement: ast.stmt) -> Signs:
        parts = (self._by_form, self._by_flow, self._by_values, self._by_proofs)
        return {sign: holds for part in parts for sign, holds in part(statement).items()}

    def _by_form(self, statement: ast.stmt) -> Signs:
        nodes = [node for node, _ in places(statement)]
        count = sum(isinstance(node, (ast.BinOp, ast.Call, ast.Compare)) for node in nodes)
        operator = getattr(getattr(statement, "value", None), "op", None)
        return {
            "is a loop": isinstance(statement, (ast.For, ast.While)),
            "is a return": isinstance(statement, ast.Return),
            "is a call": isinstance(statement, ast.Expr),
            "unpacks": isinstance(getattr(statement, "targets", [None])[0], ast.Tuple),
            "adds up terms": isinstance(operator, (ast.Add, ast.Sub)),
            "has no operation": count == 0,
            "has four operations or more": count >= 4,
        }

    def _by_flow(self, statement: ast.stmt) -> Signs:
        case, suspects, events = self.case, self.case.suspects, self.case.run.of[statement]
        fed = {name for name, feeding in case.feeding.items() if not feeding.isdisjoint(events)}
        cleared = (e for e in events if e in suspects.cleared and is_real(e))
        scope = events[0].spot.scope
        unread = (e.spot.statement.lineno for e in suspects.unused if e.spot.scope is scope)
        return {
            "feeds every wrong gradient": len(fed) == len(case.pending),
            "feeds all that the best supply mends": fed >= self.best.mended,
            "sometimes feeds a right gradient": any(
                e.value is not None and e.value.any() for e in cleared
            ),
            "follows what is never read": any(0 < statement.lineno - k <= 2 for k in unread),
            "comes before a line of the forward pass": statement.lineno
            < self._forward_ends.get(scope, 0),
            "is in a function of the forward pass": scope in self._forward_ends
            and scope not in self._backward,
        }

    def _by_values(self, statement: ast.stmt) -> Signs:
        suspects, events, found = self.case.suspects, self.own[statement], self._kinds[statement]
        sources = (s for s in _sources(events) if s not in suspects.cleared)
        read = statements_of(map(suspects.origin, sources)) - {statement}
        first = self._false[0] if self._false else statement
        return {
            "changes nothing": not any(map(suspects.is_its_work, events)),
            "only renames a gradient": any(map(suspects.is_idle, events)),
            "is in doubt": any(map(suspects.is_in_doubt, events)),
            "gives a gradient": "gradient" in found,
            "gives a piece": "piece" in found,
            "gives a true number in another shape or scale": "gradient" in found
            and "false" not in found
            and not any(map(suspects.is_exact, events[:_MOST_TURNS])),
            "is the first with a false number": statement in self._false[:1],
            "makes a false number of true ones": statement in self._false
            and read.isdisjoint(self._false),
            "comes just before the first false number": statement is not first
            and statement in statements_of(_sources(self.own[first])),
        }

    def _by_proofs(self, statement: ast.stmt) -> Signs:
        best, proof = self.best, self._proofs.get(statement)
        widest = proof if proof and proof.event in self._behind else None
        is_behind = statement in self._behind[best.event] and proof is not best
        there = best.after.run.of.get(statement, [])
        return {
            "a supply mends it": proof and proof.supply,
            "has the best supply": proof is best,
            "its supply does as well as the best": widest
            and widest.after.merit == best.after.merit,
            "has a supply, and makes its value": widest
            and self.case.suspects.is_its_work(widest.event),
            "feeds every supply": all(statement in each for each in self._behind.values()),
            "is in doubt even with the best supply": is_behind
            and any(map(best.after.is_in_doubt, there)),
            "feeds a right gradient with the best supply": is_behind
            and best.after.cleared.issuperset(there),
        }


def statements_of(events: Iterable[Event]) -> set[ast.stmt]:
    return {event.spot.statement for event in events}


def _sources(events: Sequence[Event]) -> Iterable[Event]:
    for event in events[:_MOST_TURNS]:
        yield from (s for s in event.sources if s.spot.statement is not event.spot.statement)
