"""Plant slips in backward passes, and count the verdicts and the lines that `check` gets right.

    python -m benchmarks.planted                  both sets, scored apart
    python -m benchmarks.planted held_out         one set
    python -m benchmarks.planted seen 'char_*'    some of its programs

The checker was developed on `courses/seen/`, and weights.py fits it to those. `courses/held_out/`
is for programs written without sight of the checker, and nothing may be tuned to them.

A program is one file that stands alone, with a right forward and backward pass, seeded data of
classroom size, and a function `check()` that returns the Report of `gv.check` or `gv.check_layer`.
docs/checking.md has the calls that those take. A slip is a comment under the line that it spoils:

    def backward(dout, cache):
        x, w = cache
        dx = dout @ w.T
        # slip: dx = dout @ w
        # slip: dx = -dout @ w.T
        return dx, x.T @ dout

    def check():
        return gv.check_layer(forward, backward, x, w)

Each comment makes one wrong program, in which its code replaces the last line of code above it.
That must be a statement of one line, or the head of a loop or a branch, and it is the line that
`culprit.backward_line` must name. `# slip: pass` leaves the line out, and then only the verdict
counts. A slip must change a gradient at the data given, and must not raise.

Each program is also run with two of its slips at once. Then the first culprit may have either line.
"""

import sys
import time
from collections import Counter
from statistics import median

from benchmarks.courses import pairs, variants


def score(cases):
    """Counts, the CPU time of each check, and a sentence for each miss. A case is a Variant and
    its spoilt lines."""
    counts, seconds, misses = Counter(), [], []
    for variant, spoilt in cases:
        start = time.process_time()
        try:
            report = variant.check()
        except Exception as error:
            counts.update(["wrong", "lines", "no line"] if variant.slip else ["right"])
            misses.append(f"{error!r} for {variant}")
            continue
        seconds.append(time.process_time() - start)
        kind, expected = ("wrong", "fail") if variant.slip else ("right", "pass")
        counts.update([kind, (kind, report.verdict)])
        if report.verdict != expected:
            misses.append(f"{report.verdict} for {variant}")
        if variant.slip in ("", "pass"):
            continue
        culprit = report.culprit
        line = culprit and culprit.backward_line
        found = "no line" if not line else "its line" if line.number in spoilt else "another"
        counts.update(["lines", found])
        counts["cures"] += bool(culprit and culprit.cure)
        if found != "its line":
            misses.append(f"{f'line {line.number}' if line else found} for {variant}")
    return counts, seconds, misses


def main(folders=("seen", "held_out"), pattern="*"):
    print("## Planted slips\n")
    print(
        "| Set | Right programs that pass | Wrong ones that fail | Wrong ones that pass | Its line "
        "| No line | Another line | A cure | CPU seconds, median and longest |"
    )
    print("|---" * 9 + "|")
    missed = []
    sets = {}
    for folder in folders:
        sets[folder] = ((variant, {variant.line}) for variant in variants(folder, pattern))
        sets[f"{folder}, two slips"] = pairs(folder, pattern)
    for name, cases in sets.items():
        counts, seconds, misses = score(cases)
        if seconds:
            missed += misses
            print(
                f"| {name} | {counts['right', 'pass']} of {counts['right']} "
                f"| {counts['wrong', 'fail']} of {counts['wrong']} | {counts['wrong', 'pass']} "
                f"| {counts['its line']} of {counts['lines']} | {counts['no line']} "
                f"| {counts['another']} | {counts['cures']} "
                f"| {median(seconds):.1f}, {max(seconds):.1f} |"
            )
    print("", *(f"- {miss}" for miss in missed), sep="\n")


if __name__ == "__main__":  # optionally a folder, and a pattern for its programs
    main(sys.argv[1:2] or ("seen", "held_out"), *sys.argv[2:3])
