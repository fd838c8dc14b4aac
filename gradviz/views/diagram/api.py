"""`gv.draw` and the Diagram that it gives."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gradviz.base.errors import ArgumentError
from gradviz.base.files import suffix_of, write_file
from gradviz.base.garbage import uncollected
from gradviz.engine.tensor.internal import (
    node_of,
)
from gradviz.engine.tensor.tensor import Tensor
from gradviz.engine.transforms.trees import leaves
from gradviz.tracing.api import resolve
from gradviz.tracing.api import trace as trace_of
from gradviz.tracing.subjects.subject import Subject
from gradviz.tracing.trace import PassMode, Trace
from gradviz.views.diagram.fitting import fitted
from gradviz.views.diagram.outputs import bundle, in_terminal, publish, table_instead
from gradviz.views.diagram.picture import Picture, as_svg, save_painted
from gradviz.views.diagram.words import headline, listing
from gradviz.views.layout.process import LayoutError
from gradviz.views.options import Options
from gradviz.views.paint.shapes import Page
from gradviz.views.scene.marking import marked
from gradviz.views.scene.staging import SceneBuilder
from gradviz.views.table.api import table

_STEPS = 5000  # a larger graph is folded, so its single steps are not needed


class Fault(NamedTuple):
    """What a check found wrong."""

    steps: Sequence[tuple[int, int]]  # as (node, operand)
    nodes: Sequence[int]
    note: str


class Diagram:
    """A picture of a graph. It shows itself in a notebook, and prints as text. See `gv.draw`.

    >>> diagram = gv.draw("x * x", at={"x": 3})
    >>> diagram.svg[:4], diagram.source[:7]
    ('<svg', 'digraph')
    """

    def __init__(self, trace: Trace, options: Options, fault: Fault | None = None) -> None:
        self._trace, self._options, self._fault = marked(trace), options, fault
        self._scene = fitted(SceneBuilder(self._trace, options)).scene

    @cached_property
    def _page(self) -> Page:
        trace, scene, fault = self._trace, self._scene, self._fault
        if fault is None:
            return Picture(trace, scene, self._options).shapes(trace)
        edges = {step: scene.edge_of(*step) for step in fault.steps}
        nodes = [*fault.nodes, *(node for (node, _), edge in edges.items() if edge is None)]
        return Picture(trace, scene, self._options, "bad").shapes(
            trace,
            lit_boxes=[box for box in map(scene.box_of, nodes) if box is not None],
            lit_edges=[edge for edge in edges.values() if edge is not None],
            notes=[fault.note] if fault.note else [],
        )

    @cached_property
    def svg(self) -> str:
        """The picture as SVG, for a file or for a place in a web page."""
        return as_svg(self._page, headline(self._scene, self._trace), self._options.theme)

    @cached_property
    def source(self) -> str:
        """The graph in Graphviz's DOT language."""
        from gradviz.views.diagram.dot import dot_source

        return dot_source(self._scene, self._trace, self._options)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a .svg, .png, .pdf, .dot (or .gv) or .txt file, and return its path."""
        kind = suffix_of(path, (".svg", ".png", ".pdf", ".dot", ".gv", ".txt"), "A diagram")[1:]
        if kind in ("png", "pdf"):
            said = headline(self._scene, self._trace)
            return save_painted(path, kind, self._page, said, self._options.theme)
        text = self.svg if kind == "svg" else repr(self) if kind == "txt" else self.source
        return write_file(path, text.rstrip("\n") + "\n")

    def __repr__(self) -> str:
        text = listing(self._scene, self._trace, self._options)
        return f"{text}\n{self._fault.note}".rstrip() if self._fault else text

    def _repr_mimebundle_(
        self, include: Any = None, exclude: Any = None
    ) -> tuple[dict[str, str], dict[str, Any]]:
        try:
            page = self._page
        except LayoutError as advice:
            html = table_instead(self._trace, advice)
            return {"text/html": html, "text/plain": f"{advice}\n{table(self._trace)}"}, {}
        return bundle(page, headline(self._scene, self._trace), repr(self), self._options.theme)

    def _ipython_display_(self) -> None:
        if in_terminal():
            print(self)
        else:
            publish(*self._repr_mimebundle_())

    def _mime_(self) -> tuple[str, str]:
        """What marimo shows."""
        try:
            return "text/html", f'<div style="overflow-x:auto">{self.svg}</div>'
        except LayoutError as advice:
            return "text/html", table_instead(self._trace, advice)


def draw(
    subject: Any,
    /,
    *args: Any,
    at: Mapping[str, Any] | None = None,
    wrt: Any = None,
    order: int = 1,
    mode: PassMode | None = None,
    grads: str | None = None,
    tangents: Mapping[str, Any] | None = None,
    dout: Any = None,
    **options: Any,
) -> Diagram:
    """Draw a graph with its values and gradients.

    The subject and the options from `at` to `dout` are those of `gv.trace`. Tensors are
    drawn with each `.grad` as it stands; `grads="fresh"` computes the gradients anew. Options:

        direction  "LR" (left to right) or "TB" (top down)
        detail     "names", "values", "gradients" (the default), or "all" to hide no step
        digits     significant digits, 4 by default
        local      True writes local derivatives on the edges
        shade      True shades each gradient by its size
        fold       "auto" (what fits a slide), "functions", "lines" or "none"
        depth      how many levels of folds to open, or "all"; by default, what fits
        focus      a scope, function or value to open the way to: its name, a Tensor, or a list
        theme      "auto" (follow the page), "light" or "dark"
        legend     False leaves out the key
        timeout    seconds allowed for the layout, 20 by default

    >>> x = gv.param(3.0)
    >>> y = x * x
    >>> gv.draw(y.backward())
    Computation graph of y, with 1 operation.
      x  parameter  3  dy/dx = 6
      y  = x * x    9  dy/dy = 1 (recomputed)
    """
    if isinstance(subject, Trace) and grads in (None, "fresh"):
        subject = trace_of(subject, grads=grads) if grads else subject
        trace = trace_of(
            subject, *args, at=at, wrt=wrt, order=order, mode=mode, tangents=tangents, dout=dout
        )
        return Diagram(trace, Options.of(options))
    focus = [] if options.get("focus") is None else leaves(options["focus"])
    with nullcontext() if callable(subject) else uncollected():  # a large Trace is no garbage
        found = resolve(subject, args, at, wrt, dout)
        names = [_name_of(part, found) if isinstance(part, Tensor) else part for part in focus]
        chosen = Options.of({**options, "focus": names})
        if grads is None:
            is_plain = order == 1 and mode in (None, "reverse")
            grads = "stored" if found.is_live and is_plain else "fresh"
        trace = found.trace(mode or "reverse", order, grads, tangents, steps_up_to=_STEPS)
        if chosen.local and not trace.steps:  # they are known before any backward pass
            trace = replace(trace, steps=found.trace(trace.mode, order, tangents=tangents).steps)
        del found  # a function's graph is as large as its Trace
        return Diagram(trace, chosen)


def lit_diagram(
    trace: Trace, steps: Sequence[tuple[int, int]], nodes: Sequence[int], note: str, **options: Any
) -> Diagram:
    """The graph, opened as far as a fault, which is lit."""
    focus = [trace[k].name for k in [*nodes, *(node for node, _ in steps)][:3]]
    return Diagram(trace, Options.of({"focus": focus, **options}), Fault(steps, nodes, note))


def _name_of(tensor: Tensor, subject: Subject) -> str:
    recording, _ = subject.record()
    if node_of(tensor) not in recording.names:
        raise ArgumentError("focus holds a Tensor that is not in this graph. Give its name.")
    return recording.names[node_of(tensor)]
