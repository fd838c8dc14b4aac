"""Weigh the statements against each other, and spend the time for cures on the likely ones.

Each sign that holds for a statement adds its weight to the statement's score, which is the
logarithm of its odds.
"""

import ast
import math
from collections.abc import Sequence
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


class Candidate(NamedTuple):
    statement: ast.stmt
    chance: float
    cure: Cure | None
    signs: list[str]


def candidates(case: Case, proofs: Sequence[Proof], allowance: Allowance) -> list[Candidate]:
    """The likeliest first."""
    evidence = Evidence(case, proofs)
    signs = plain = {statement: _holding(evidence.of(statement)) for statement in case.statements}
    searches = {each: attempts(case, each) for each in plain if case.may_change(each)}
    shares, spent = _shares(plain, _lead(plain)), dict.fromkeys(plain, 0.005)
    cures: dict[ast.stmt, Cure] = {}
    while allowance and searches:
        statement = min(searches, key=lambda each: spent[each] / shares[each])
        if cures and spent[statement] > shares[statement] * _FOR_A_RIVAL:
            break
        start = clock()
        try:
            cure = next(searches[statement])
        except StopIteration:
            del searches[statement]
            continue
        spent[statement] += clock() - start
        if cure:
            cures[statement] = cure
            signs = plain | {
                each: plain[each] + _holding(signs_of_cure(evidence, each, cures)) for each in cures
            }
            shares = _shares(plain, _lead(signs) - _FOR_A_CURE)
            if cure.mended >= {*case.pending}:
                del searches[statement]
    odds = {statement: math.exp(_score(found)) for statement, found in signs.items()}
    total = sum(odds.values())
    found = (Candidate(each, odds[each] / total, cures.get(each), signs[each]) for each in signs)
    return sorted(found, key=lambda candidate: -candidate.chance)


def _shares(signs: dict[ast.stmt, list[str]], lead: float) -> dict[ast.stmt, float]:
    """Of the time. It goes by the root of the odds, so that an unlikely statement gets some."""
    return {each: math.exp(min(_score(found) - lead, 0) / 2) for each, found in signs.items()}


def _lead(signs: dict[ast.stmt, list[str]]) -> float:
    return max(map(_score, signs.values()), default=0.0)


def _score(signs: list[str]) -> float:
    return sum(WEIGHTS.get(sign, 0.0) for sign in signs)


def _holding(signs: Signs) -> list[str]:
    return [sign for sign, holds in signs.items() if holds]
