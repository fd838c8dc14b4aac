"""Weigh the statements against each other, and spend the time for cures on the likely ones.

Each sign that holds for a statement adds its weight to the statement's score, which is the
logarithm of its odds.
"""

import ast
import math
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from gradviz.checking.lines.case import Case
from gradviz.checking.lines.cures import Cure, attempts
from gradviz.checking.lines.proofs import Proof
from gradviz.checking.lines.running.trials import Allowance, clock
from gradviz.checking.lines.weighing.cure_signs import signs_of_cure
from gradviz.checking.lines.weighing.signs import Evidence, Signs
from gradviz.checking.lines.weighing.weights import WEIGHTS

_FOR_A_CURE = 5.0  # about what one adds to a score
_FOR_A_RIVAL = 0.7  # seconds, for a statement that a cure would put in the lead
_MOST_RIVALS = 8


class Candidate(NamedTuple):
    statement: ast.stmt
    chance: float
    cure: Cure | None
    signs: list[str]


def candidates(case: Case, proofs: Sequence[Proof], allowance: Allowance) -> list[Candidate]:
    """The likeliest first."""
    scales = _Scales(Evidence(case, proofs))
    searches = {each: attempts(case, each) for each in case.statements if case.may_change(each)}
    spent = dict.fromkeys(searches, 0.005)
    while allowance and searches:
        statement = min(searches, key=lambda each: spent[each] / scales.shares[each])
        if scales.cures and spent[statement] > scales.shares[statement] * _FOR_A_RIVAL:
            break
        start = clock()
        try:
            cure = next(searches[statement])
        except StopIteration:
            del searches[statement]
            continue
        spent[statement] += clock() - start
        if cure and scales.add(statement, cure):
            # A step that is left out can often be put back on several lines.
            rivals = sorted(
                (s for s in searches if s is not statement), key=scales.shares.__getitem__
            )
            for rival in rivals[-_MOST_RIVALS:] if cure.edit.form else ():
                tries = takewhile(lambda _: allowance, attempts(case, rival, cure.edit.form))
                if moved := next(filter(None, tries), None):
                    scales.add(rival, moved)
            for each in (s for s, c in scales.cures.items() if c.mended >= {*case.pending}):
                searches.pop(each, None)
    return scales.ranked()


class _Scales:
    """The signs of every statement, which each new cure changes."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._plain = {each: _holding(evidence.of(each)) for each in evidence.case.statements}
        self._signs = dict(self._plain)
        self.cures: dict[ast.stmt, Cure] = {}
        self.shares = self._shares(_lead(self._signs))

    def add(self, statement: ast.stmt, cure: Cure) -> bool:
        """False if the statement has a cure that does as much."""
        if statement in self.cures and len(self.cures[statement].mended) >= len(cure.mended):
            return False
        self.cures[statement] = cure
        for each in self.cures:
            found = signs_of_cure(self._evidence, each, self.cures)
            self._signs[each] = self._plain[each] + _holding(found)
        self.shares = self._shares(_lead(self._signs) - _FOR_A_CURE)
        return True

    def ranked(self) -> list[Candidate]:
        """Only a cure can show that a line is to blame for a gradient that it does not feed."""
        case = self._evidence.case
        possible = (
            each for each in self._signs if each in self.cures or case.feeds_the_focus(each)
        )
        odds = {each: math.exp(_score(self._signs[each])) for each in possible}
        total = sum(odds.values())
        return [
            Candidate(each, odds[each] / total, self.cures.get(each), self._signs[each])
            for each in sorted(odds, key=lambda each: -odds[each])
        ]

    def _shares(self, lead: float) -> dict[ast.stmt, float]:
        """Of the time. It goes by the root of the odds, so that an unlikely statement gets some."""
        return {s: math.exp(min(_score(signs) - lead, 0) / 2) for s, signs in self._plain.items()}


def _lead(signs: dict[ast.stmt, list[str]]) -> float:
    return max(map(_score, signs.values()), default=0.0)


def _score(signs: list[str]) -> float:
    return sum(WEIGHTS.get(sign, 0.0) for sign in signs)


def _holding(signs: Signs) -> list[str]:
    return [sign for sign, holds in signs.items() if holds]
