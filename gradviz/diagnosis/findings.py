"""What `gv.diagnose` reports, and how it shows itself."""

import textwrap
from dataclasses import dataclass
from typing import Literal

from gradviz.base import html
from gradviz.tracing.model import SourceLine

Kind = Literal[
    "nan",
    "infinity",
    "broadcast",
    "accumulated",
    "erased",
    "mixed-orders",
    "rebound",
    "disconnected",
    "symmetry",
    "dead-relu",
    "saturation",
    "clipping",
    "vanishing",
    "exploding",
]

_NONE = (
    "No findings. Looked for NaN and infinity, unmeant broadcasts, leftover gradients, lost "
    "parameters, dead or saturated units, and vanishing or exploding gradients."
)


@dataclass(frozen=True, repr=False)
class Finding:
    """One thing that is wrong. `line` is None only where Python kept no source position."""

    kind: Kind
    message: str
    line: SourceLine | None
    cure: str

    def __repr__(self) -> str:
        first = textwrap.fill(f"{self.kind}: {self.message}", 96, subsequent_indent="  ")
        cure = textwrap.fill(f"  Cure: {self.cure}", 96, subsequent_indent="  ")
        return "\n".join(filter(None, [first, self.line and f"  At {self.line}", cure]))

    def _repr_html_(self) -> str:
        return html.styled("gv-findings", _panel(self))


class Findings(list[Finding]):
    """A list that shows itself. It is empty, and so false, for a healthy model."""

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self)) or textwrap.fill(_NONE, 96)

    def _repr_html_(self) -> str:
        panels = [*map(_panel, self)] or [html.panel("pass", _NONE)]
        return html.styled("gv-findings", *panels)


def _panel(finding: Finding) -> str:
    where = [("At", str(finding.line))] if finding.line else []
    headline = f"<b>{finding.kind}:</b> {html.prose(finding.message)}"
    return html.panel("warn", headline, html.pairs([*where, ("Cure", finding.cure)]))
