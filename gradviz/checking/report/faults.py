"""The faults in words, and the user's backward code with a mark beside each gradient."""

import linecache
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gradviz.base.sites import describe_line
from gradviz.base.text import format_number
from gradviz.checking.blame.culprit import Culprit
from gradviz.checking.claims.claim import listed
from gradviz.checking.lines.rows import BY_WEIGHT, GradientStep
from gradviz.checking.report.sheet import CodeLine, Pairs, Sheet
from gradviz.tracing.model import SourceLine

_DIGITS = 10
_GAP = 5  # lines between two marks that are shown rather than skipped
_MOST_MARKS = 40


def where_to_look(culprits: Sequence[Culprit]) -> str:
    lines = list(dict.fromkeys(c.backward_line for c in culprits if c.backward_line))
    numbers = listed([str(line.number) for line in lines] or [""])
    if len(culprits) == 1:
        return f" The mistake is on line {numbers}." if lines else ""
    where = f": look at line{'s' if lines[1:] else ''} {numbers}" if lines else ""
    return f" There are {len(culprits)} separate mistakes{where}."


def with_faults(sheet: Sheet, culprits: Sequence[Culprit], steps: Sequence[GradientStep]) -> Sheet:
    first, *others = [tuple(_in_words(culprit)) for culprit in culprits] or [()]
    return sheet._replace(culprit=first, others=tuple(others), code=tuple(_code(steps)))


def _in_words(culprit: Culprit) -> Iterator[tuple[str, str]]:
    if (line := culprit.backward_line) is not None:
        yield "Your code", _quoted(line)
        if culprit._gives:
            yield "It gives", culprit._gives
    else:
        yield from _forward(culprit, "Culprit")
    if culprit.expected is not None and not culprit._gives:
        expected, found = (format_number(v, _DIGITS) for v in (culprit.expected, culprit.found))
        yield "Worst entry", f"{culprit._derivative}: expected {expected}, found {found}"
    if culprit.explanation:
        yield "Likely slip" if culprit.slip else "Cause", culprit.explanation
    if culprit.cure:
        yield "Try", f"`{culprit.cure}`" + (f"  ({culprit._caveat})" if culprit._caveat else "")
    for k, (other, cure) in enumerate(culprit._others):
        works = f", where `{cure}` makes the gradient right" if cure else ""
        label = "Or in" if k else "Less likely in" if line else "Perhaps in"
        yield label, _quoted(other) + works
    if line is not None and culprit.op is not None:
        yield from _forward(culprit, "Forward step")


def _quoted(line: SourceLine) -> str:
    place = describe_line(line.file, line.number, "")
    return f"`{_whole(line.file, line.number) or line.text}`  ({place})"


def _forward(culprit: Culprit, label: str) -> Pairs:
    if culprit.op is not None:
        return ((label, culprit.op + (f", on {culprit.line}" if culprit.line else "")),)
    if culprit.line is not None:
        return ((label, f"the function on {culprit.line}"),)
    return (
        ((label, f"the gradient of {culprit.name}"),)
        if culprit.name and not culprit._derivative
        else ()
    )


def _end(file: str, number: int) -> int:
    """The last line of the statement that starts here."""
    lines, last = linecache.getlines(file), number
    while last < min(len(lines), number + 12):
        code = "".join(line.partition("#")[0] for line in lines[number - 1 : last])
        if sum(map(code.count, "([{")) <= sum(map(code.count, ")]}")):
            break
        last += 1
    return last


def _whole(file: str, number: int) -> str:
    return " ".join(map(str.strip, linecache.getlines(file)[number - 1 : _end(file, number)]))


def _code(steps: Sequence[GradientStep]) -> Iterator[CodeLine]:
    """The marked lines with those between them, in passages."""
    marks = defaultdict(list)
    for step in steps:
        if step.line is not None and step.line.text:
            marks[step.line.file, step.line.number].append(step)
    status = {
        at: max((s.status for s in found), key=BY_WEIGHT.index) for at, found in marks.items()
    }
    shown = sorted(marks, key=lambda at: -BY_WEIGHT.index(status[at]))[:_MOST_MARKS]
    spans: list[tuple[str, int, int]] = []
    for file, number in sorted(shown):
        if spans and spans[-1][0] == file and _start(file, number) - spans[-1][2] <= _GAP:
            spans[-1] = (file, spans[-1][1], _end(file, number))
        else:
            spans.append((file, _start(file, number), _end(file, number)))
    has_files = len({file for file, _, _ in spans}) > 1
    for k, (file, first, last) in enumerate(spans):
        if k or has_files:
            place = describe_line(file, first, "") if has_files else ""
            yield CodeLine(0, "", place or "...")
        lines = textwrap.dedent("".join(linecache.getlines(file)[first - 1 : last]).expandtabs(4))
        for number, text in enumerate(lines.rstrip("\n").split("\n"), first):
            if text.strip():
                yield CodeLine(number, status.get((file, number), ""), text.rstrip())


def _start(file: str, number: int) -> int:
    """Back to the `def` if it is near, and else to the top of the paragraph."""
    lines = [line.strip() for line in linecache.getlines(file)]
    above = range(number, max(number - _GAP - 1, 0), -1)
    if start := next((k for k in above if lines[k - 1].startswith("def ")), None):
        return start
    return next((k for k in above[:4] if k == 1 or not lines[k - 2]), number)
