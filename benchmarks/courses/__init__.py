"""Backward passes in the styles of courses, with slips to plant. planted.py gives their form."""

import linecache
from collections.abc import Iterator
from itertools import combinations, groupby
from pathlib import Path
from random import Random
from typing import NamedTuple

_MARK = "# slip: "


class Variant(NamedTuple):
    program: str
    source: str
    line: int | None = None  # where the slip was planted
    slip: str = ""

    def __str__(self):
        return f"{self.program}:{self.line}: {self.slip}" if self.slip else self.program

    def check(self):
        """Run it as a notebook runs a cell, with the slips' comments blanked."""
        file, names = f"<{self.program}-{self.line}>", {"__name__": "__main__"}
        linecache.cache[file] = (len(self.source), None, self.source.splitlines(True), file)
        exec(compile(self.source, file, "exec"), names)
        return names["check"]()


def variants(folder: str, pattern: str = "*") -> Iterator[Variant]:
    """Each right program, followed by its wrong ones."""
    for path in sorted((Path(__file__).parent / folder).glob(f"{pattern}.py")):
        written = path.read_text("utf-8").splitlines()
        lines = ["" if _MARK in line else line for line in written]
        yield Variant(path.stem, "\n".join(lines) + "\n")
        for k, line in enumerate(written):
            if _MARK in line:
                slip = line.partition(_MARK)[2]
                at = max(j for j in range(k) if lines[j])
                indent = lines[at].removesuffix(lines[at].lstrip())
                source = "\n".join([*lines[:at], indent + slip, *lines[at + 1 :]])
                yield Variant(path.stem, source + "\n", at + 1, slip)


def pairs(folder: str, pattern: str = "*") -> Iterator[tuple[Variant, set[int]]]:
    """Each program with two of its slips at once, drawn with a seed; and their lines."""
    for program, found in groupby(variants(folder, pattern), lambda variant: variant.program):
        slips = [variant for variant in found if variant.slip not in ("", "pass")]
        a, b = Random(program).choice([p for p in combinations(slips, 2) if p[0].line != p[1].line])
        lines = a.source.split("\n")
        lines[b.line - 1] = b.source.split("\n")[b.line - 1]
        both = a._replace(source="\n".join(lines), slip=f"{a.slip}, and {b.line}: {b.slip}")
        yield both, {a.line, b.line}
