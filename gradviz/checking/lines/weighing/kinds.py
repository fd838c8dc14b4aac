"""The kinds of number that a statement gives."""

from collections.abc import Sequence
from typing import Literal

from gradviz.checking.lines.running.watch import Event
from gradviz.checking.lines.suspects import Suspects, is_real

# A "false" number is none of the Trace's, which a right step on the way to one may be too.
Kind = Literal["gradient", "share", "piece", "false", "other"]


def kinds(suspects: Suspects, events: Sequence[Event]) -> dict[Kind, Event]:
    """Each kind among a statement's results, with the first result of that kind."""
    return {_kind(suspects, event): event for event in reversed(_results(suspects, events))}


def _results(suspects: Suspects, events: Sequence[Event]) -> list[Event]:
    """Of an array that is written to bit by bit: what is written, or else its last state."""
    made = [e for e in events if e.spot.kind not in ("passed", "updated")]
    if updates := [e for e in events if e.spot.kind == "updated"]:
        made += [s for e in updates for s in e.sources[-3:] if _is_the_term(s, e)] or updates[-1:]
    return [e for e in made or events if suspects.is_matched(e)]


def _is_the_term(source: Event, update: Event) -> bool:
    return source.spot.statement is update.spot.statement and source.number == update.number - 1


def _kind(suspects: Suspects, event: Event) -> Kind:
    if event.value is None or not is_real(event) or not event.value.any():
        return "other"
    if (match := suspects.match(event)) is None:
        if event.value.dtype == bool:
            return "other"
        return "piece" if suspects.truths.is_a_piece(event.value) else "false"
    if not suspects.is_explained(event):
        return "false"
    if match.truth.role != "gradient":
        return "other"
    return "share" if match.truth.is_share or not match.truth.is_telling else "gradient"
