"""Fit the weights of the signs by which `check` picks the wrong line, and write them to weights.py.

    python -m benchmarks.weights            all of courses/seen/, in about 30 minutes of CPU time
    python -m benchmarks.weights 'char_*'   some of its programs; nothing is written

It runs each slip, and one pair of slips in each program, and notes the signs of every statement.
The weights are those that make the spoilt statements likeliest. Run it after a change to the signs.
"""

import sys
from contextlib import suppress
from multiprocessing import Pool
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

from benchmarks.courses import pairs, variants
from gradviz.checking.lines import search
from gradviz.checking.lines.weighing import odds, weights

_HEAD = '''"""What each sign adds to a statement's score. benchmarks/weights.py writes this."""

WEIGHTS: dict[str, float] = {
'''


class _Weighed(BaseException):
    """Ends a check after the first round of its search."""


def observe(job):
    """For each statement: its signs, and whether it is a spoilt one."""
    (variant, lines), found = job, []

    def first_round(*args):
        found.extend((c.signs, c.statement.lineno in lines) for c in odds.candidates(*args))
        raise _Weighed

    with patch.object(search, "candidates", first_round), suppress(_Weighed):
        variant.check()
    return found


def fit(cases):
    """A conditional logit model, with a standard normal prior on each weight."""
    cases = [case for case in cases if any(is_spoilt for _, is_spoilt in case)]
    rows = [row for case in cases for row in case]
    names = sorted({sign for signs, _ in rows for sign in signs})
    holds = np.array([[name in signs for name in names] for signs, _ in rows], float)
    spoilt = np.array([is_spoilt for _, is_spoilt in rows])
    case = np.repeat(np.arange(len(cases)), list(map(len, cases)))

    def loss(w):
        each = np.exp(holds @ w)
        total, right = np.bincount(case, each), np.bincount(case, each * spoilt)
        slope = holds.T @ (each / total[case] - each * spoilt / right[case])
        return np.log(total / right).sum() + w @ w / 2, slope + w

    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return dict(sorted(zip(names, best, strict=True), key=lambda pair: -pair[1]))


def as_source(fitted):
    return _HEAD + "".join(f'    "{sign}": {w:.1f},\n' for sign, w in fitted.items()) + "}\n"


def main(pattern="*"):
    jobs = [(v, {v.line}) for v in variants("seen", pattern) if v.slip not in ("", "pass")]
    with Pool(maxtasksperchild=10) as pool:
        source = as_source(fit(pool.map(observe, [*jobs, *pairs("seen", pattern)], 10)))
    print(source)
    if pattern == "*":
        Path(weights.__file__).write_text(source, "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:2])
