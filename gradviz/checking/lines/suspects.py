"""Which values of a watched run are known to be right, and which may be to blame."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from gradviz.checking.lines.running.trials import Watched
from gradviz.checking.lines.running.watch import Event, Key, ancestors, is_same
from gradviz.checking.lines.truths import Match, Truth, Truths
from gradviz.checking.numeric.ladder import Vector

_MOST_MATCHED = 60  # turns of one Spot; a loop's later turns tell little that is new


class Merit(NamedTuple):
    """How much a run looks like a right backward pass."""

    computed: int  # the Trace's derivatives, of which the right code computes most
    odd: int  # places that give none of the Trace's numbers


class Suspects:
    """A value is *cleared* if the loss or a right gradient was computed from it. It is *explained*
    if it is one of the Trace's own numbers, and *vouched for* if such a one was computed from it.
    The last two are good evidence but no proof: a wrong value may equal another true one."""

    def __init__(
        self,
        run: Watched,
        truths: Truths,
        wrong: Sequence[str],
        loss: Vector,
        forward: set[Key],
        ends: Mapping[str, Key],
    ) -> None:
        self.run, self.truths = run, truths
        self.match, self.source_of = cache(self._match), cache(self._source_of)
        self.is_explained = cache(self._is_explained)
        found = {
            name: run.last_with(value, ends.get(name)) or run.last_with(value)
            for name, value in run.gradients.items()
        }
        self.outputs = {name: event for name, event in found.items() if event is not None}
        for name in wrong if run.events else ():
            if name not in self.outputs and not run.gradients[name].any():  # no loop reached it
                loops = [turns[0] for turns in run.turns.values() if turns[0].spot.kind == "steer"]
                self.outputs[name] = replace(run.events[-1], value=None, sources=loops)
        right = [e for k, e in self.outputs.items() if k not in wrong and np.any(run.gradients[k])]
        self.loss = run.last_with(loss) if np.any(loss) else None
        self.forward = ancestors(filter(None, [self.loss]))
        self.cleared = ancestors(right, surely=True) | self.forward
        self._forward_places = forward | {event.spot.key for event in self.forward}

    def _is_explained(self, event: Event) -> bool:
        match = self.match(event)
        return match is not None and self.truths.is_usual(match)

    @cached_property
    def vouched(self) -> set[Event]:
        made = (e for e in self.run.events if self.is_explained(e) and not self.source_of(e))
        return ancestors((s for e in made if not e.is_supplied for s in e.sources), surely=True)

    @cached_property
    def computed(self) -> dict[bytes, Truth]:
        """Those of the Trace's derivatives that the run computes. The right code computes most."""
        events = self.run.events
        used: set[Event] = set()
        for event in reversed(events):
            is_only_held = event.value is None or (self.source_of(event) and event not in used)
            is_replaced = event.is_supplied and event.spot.is_move
            used.update(() if is_replaced or is_only_held else event.sources)
        matches = [(e, self.match(e)) for e in events if self.is_explained(e)]
        # A part that only stands where the whole was supplied is the slip itself.
        truths = (m.truth for e, m in matches if m and (e in used or not _is_a_part(m.truth)))
        return {t.value.tobytes(): t for t in truths if t.is_telling and not t.is_inner}

    @cached_property
    def merit(self) -> Merit:
        # A share counts half: it is also what is left when a term is forgotten. So does a
        # gradient with the other sign: `exp(-X @ w)` has no node for `X @ w`.
        matches = filter(None, map(self.match, self.run.events))
        turned = (m.truth for m in matches if self.truths.is_usual(m._replace(scale=-m.scale)))
        others = {t.value.tobytes() for t in turned if t.is_telling and not t.is_inner}
        distinct = {np.sort(t.value, None).tobytes(): t for t in self.computed.values()}  # W and Wᵀ
        made = [
            event
            for event in self.run.events
            if event.spot.kind != "passed"
            if not (source := self.source_of(event)) or _is_its_own(source, event)
        ]
        return Merit(
            sum(2 - t.is_share for t in distinct.values()) + len(others - {*self.computed}),
            len({event.spot.key for event in made if self.is_odd(event)}),
        )

    @cached_property
    def named(self) -> int:
        """How many of the forward code's own variables have their whole gradient computed."""
        whole = (t for t in self.computed.values() if t.role == "gradient" and not t.is_share)
        return len({truth.node for truth in whole} & self.truths.named)

    @cached_property
    def exact(self) -> int:
        """How many places give a derivative as the Trace has it: in its shape, and undivided."""
        kept = (turns for turns in self.run.turns.values() if turns[0].spot.kind != "passed")
        made = (e for turns in kept for e in (turns[0], turns[-1]) if not e.spot.is_move)
        return len({event.spot.key for event in made if self.is_exact(event)})

    def is_exact(self, event: Event) -> bool:
        match = self.match(event)
        if match is None or event.value is None or match.is_turned or match.truth.is_share:
            return False
        return match.is_whole and event.value.squeeze().shape == match.truth.value.squeeze().shape

    @cached_property
    def unused(self) -> list[Event]:
        """For each variable that is assigned numbers and never read, its first event."""
        read = {source.spot.key for event in self.run.events for source in event.sources}
        return [
            event
            for key, (event, *_) in self.run.turns.items()
            if key not in read and event.spot.kind == "stored" and is_real(event)
            if event.spot.label.isidentifier() and not self.is_forward_code(event)
        ]

    def is_odd(self, event: Event) -> bool:
        """Is it a value of the backward code that the Trace does not have?"""
        if not is_real(event) or not self.is_matched(event) or self.is_forward_code(event):
            return False
        return (
            not (self.is_incomplete(event) or self.is_explained(event))
            and np.any(event.value).item()
        )

    def behind(self, events: Iterable[Event]) -> list[Event]:
        """Those of these events and their ancestors that are not cleared, the earliest first."""
        return sorted(ancestors(events) - self.cleared, key=lambda event: event.number)

    def origin(self, event: Event) -> Event:
        """Where a wrong value was computed, as against handed on. A true number that is handed to
        the wrong place is not wrong itself."""
        while (source := self.source_of(event)) and source not in self.cleared:
            is_same_line = source.spot.statement is event.spot.statement
            is_misplaced = skips_a_step(event) or self.is_forward_code(source)
            if self.is_explained(source) and is_misplaced and not is_same_line:
                break
            event = source
        return event

    def is_forward_code(self, event: Event) -> bool:
        """As `sigmoid` is, even when the backward pass calls it."""
        return event.spot.key in self._forward_places

    def is_idle(self, event: Event) -> bool:
        """Does it only give a gradient another name, as `dz = dh` does?"""
        match = self.match(event)
        is_whole = not any(isinstance(n, ast.Subscript) for n in ast.walk(event.spot.statement))
        return (
            skips_a_step(event)
            and match is not None
            and match.truth.role == "gradient"
            and is_whole
        )

    def is_its_work(self, event: Event) -> bool:
        """Does it do more than pass a value on, or at least choose which to pass?"""
        return not self.source_of(event) or skips_a_step(event) or event.spot.is_argument

    def is_in_doubt(self, event: Event) -> bool:
        """Nothing speaks for it, and it has something of its own to get wrong."""
        value, spot = event.value, event.spot
        if event in self.cleared or event in self.vouched or value is None or spot.kind == "steer":
            return False
        if self.is_forward_code(event):
            return False
        if value.dtype.kind in "iu":  # an index that is worked out, and not just a size
            return spot.under is not None and spot.kind == "stored"
        is_cut = spot.kind == "stored" and _is_a_slice(getattr(spot.statement, "value", None))
        if (spot.is_move and not is_cut) or self.source_of(event):
            return False
        if (match := self.match(event)) and not match.is_turned:
            return False
        if self.is_incomplete(event):
            return False
        is_plain = not value.any() or (value.size > 1 and (value == 1).all())
        is_blank = is_plain and not any(is_real(source) for source in event.sources)
        return not is_blank

    def ranked(self, outputs: list[Event]) -> dict[Event, float]:
        """The events behind some wrong gradients, the likeliest to be at fault with the lowest
        number: the first that nothing explains, and what it was computed from."""
        behind = self.behind(outputs)
        odd = [
            event
            for event in behind
            if is_real(event) and not self.is_explained(event) and not self.source_of(event)
            if self.is_in_doubt(event) or ((m := self.match(event)) and m.truth.role == "gradient")
        ]
        firsts = list({event.spot.statement: event for event in odd[::-1]}.values())
        firsts.sort(key=lambda event: event.number)
        anchor = min(firsts[:1] or map(self.origin, outputs), key=lambda event: event.number)
        ranks = {event: min(k, 3 + k / 4) for k, event in enumerate(firsts)}
        distance = self.distances(anchor)
        for event in behind:
            rest = 6.0 if event in self.vouched else 3.5
            ranks[event] = min(ranks.get(event, rest), distance.get(event, rest))
        return dict(sorted(ranks.items(), key=lambda pair: (pair[1], pair[0].number)))

    def distances(self, start: Event) -> dict[Event, float]:
        """How far behind an event its ancestors lie, unless they are cleared."""
        near, distance = [start], {start: 0.0}
        for event in near:  # the list grows as we go
            for source in event.sources:
                if source not in distance and source not in self.cleared:
                    is_on_the_way = source.spot.is_move or source.spot.kind == "passed"
                    is_on_the_way = is_on_the_way or self.source_of(source) is not None
                    distance[source] = distance[event] + (0.3 if is_on_the_way else 0.8)
                    near.append(source)
        return distance

    def is_incomplete(self, event: Event) -> bool:
        """Is it a sum that a later turn adds to?"""
        spot, statement = event.spot, event.spot.statement
        if event is self.run.turns[spot.key][-1]:
            return False
        if isinstance(statement, ast.AugAssign):
            return spot.kind == "updated" and isinstance(statement.op, ast.Add)
        following = self.run.turns[spot.key][event.turn + 1]
        return event in following.sources and _adds(statement)

    def is_matched(self, event: Event) -> bool:
        is_last = event is self.run.turns[event.spot.key][-1]
        return event.turn < _MOST_MATCHED or not event.turn % 16 or is_last

    def _match(self, event: Event) -> Match | None:
        if event.value is None or not is_real(event) or not self.is_matched(event):
            return None
        return self.truths.match(event.value)

    def _source_of(self, event: Event) -> Event | None:
        """The earlier event whose value this one only repeats. What the forward code makes of
        wrong arguments is the work of the line that called it."""
        same = (s for s in event.sources if s.value is not None and is_same(s.value, event.value))
        source = None if event.value is None else next(same, None)
        if source and source.caller is event.spot.statement and source not in self.forward:
            return None if self.is_forward_code(source) else source
        return source


def skips_a_step(event: Event) -> bool:
    """`dz = dh`, or a function that returns its argument."""
    spot, statement = event.spot, event.spot.statement
    if isinstance(statement, ast.Return):
        return spot.label in (each.arg for each in spot.scope.args.args)
    if not isinstance(statement, ast.Assign) or spot.is_argument or not spot.label.isidentifier():
        return False
    if isinstance(statement.value, ast.Tuple):
        return spot.is_move and spot.kind == "passed"
    return (
        spot.is_move and spot.kind == "stored" and not isinstance(statement.targets[0], ast.Tuple)
    )


def _is_its_own(source: Event, event: Event) -> bool:
    """As `dh * o` is in `a, b = dh * o, dc`."""
    return source.spot.statement is event.spot.statement and not source.spot.is_move


def _is_a_part(truth: Truth) -> bool:
    return truth.is_share or truth.is_row


def _adds(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Add) for node in ast.walk(statement))


def _is_a_slice(node: ast.AST | None) -> bool:
    return node is not None and any(isinstance(part, ast.Slice) for part in ast.walk(node))


def is_real(event: Event) -> bool:
    """Does it hold floats or a mask, as against sizes and indices?"""
    return event.value is not None and event.value.dtype.kind in "fb" and event.spot.kind != "steer"
