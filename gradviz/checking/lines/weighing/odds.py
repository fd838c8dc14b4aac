"""Weigh the statements against each other, and spend the time for cures on the likely ones.

Each sign that holds for a statement adds its weight to the logarithm of that statement's odds.
"""

import ast
import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gradviz.checking.lines.case import Case
from gradviz.checking.lines.cures import Cure, attempts
from gradviz.checking.lines.proofs import Proof
from gradviz.checking.lines.running.trials import Allowance, now
from gradviz.checking.lines.weighing.mends import signs_of_cure
from gradviz.checking.lines.weighing.signs import Evidence, Signs
from gradviz.checking.lines.weighing.weights import WEIGHTS

_FOR_A_CURE = 5.0  # about what one adds to a statement's score
_LEAST_CLAIM = 0.02  # to a second of the search; a statement with less gets no more


class Candidate(NamedTuple):
    statement: ast.stmt
    chance: float
    cure: Cure | None
    signs: list[str]


def candidates(case: Case, proofs: Sequence[Proof], allowance: Allowance) -> list[Candidate]:
    """The likeliest first."""
    evidence = Evidence(case, proofs)
    plain = {statement: _true(evidence.of(statement)) for statement in case.statements}
    searches = {statement: attempts(case, statement) for statement in plain if case.may_change(statement)}
    tries = Counter()
    spent = dict.fromkeys(plain, 0.005)
    cures: dict[ast.stmt, Cure] = {}
    signs, shares = plain, _shares(plain, plain)
    while allowance and searches:
        statement = max(searches, key=lambda each: shares[each] / spent[each])
        if cures and shares[statement] / spent[statement] < 1 / _SECONDS_EACH:
            break
        start, cure = now(), next(searches[statement], False)
        spent[statement] += now() - start
        tries[statement] += 1 if cure is not False else 1000
        if cure is False or (cure and cure.mended >= {*case.pending}):
            del searches[statement]
        if cure:
            cures[statement] = cure
            signs = plain | {s: plain[s] + _true(signs_of_cure(evidence, s, cures)) for s in cures}
            shares = _shares(plain, signs)
    for s in signs:
        if s not in cures:
            signs[s] = signs[s] + [f'{n} changes fail' for n in (40, 150, 1000) if tries[s] >= n]
    scores = {statement: _score(found) for statement, found in signs.items()}
    best = max(scores.values(), default=0)
    total = sum(math.exp(score - best) for score in scores.values())
    found = [Candidate(s, math.exp(scores[s] - best) / total, cures.get(s), signs[s]) for s in signs]
    return sorted(found, key=lambda candidate: -candidate.chance)


_SECONDS_EACH = 0.7


def _shares(plain: dict[ast.stmt, list[str]], signs: dict[ast.stmt, list[str]]) -> dict[ast.stmt, float]:
    best = max(map(_score, signs.values()), default=0)
    best -= _FOR_A_CURE if signs is not plain else 0
    return {s: math.exp(min(_score(found) - best, 0) / 2) for s, found in plain.items()}


def _score(signs: list[str]) -> float:
    return sum(WEIGHTS.get(sign, 0.0) for sign in signs)


def _true(signs: Signs) -> list[str]:
    return [sign for sign, holds in signs.items() if holds]
