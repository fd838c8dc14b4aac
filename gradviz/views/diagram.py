"""`gv.draw` and the Diagram that it gives."""

import base64
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from gradviz.base.errors import ArgumentError, FormatError
from gradviz.tracing.api import resolve
from gradviz.tracing.api import trace as trace_of
from gradviz.tracing.trace import Mode, Trace
from gradviz.views import theme
from gradviz.views.layout_process import LayoutError
from gradviz.views.options import Options
from gradviz.views.picture import Picture
from gradviz.views.shapes import xml
from gradviz.views.staging import stage
from gradviz.views.words import headline, listing

_SMALLEST = 0.7  # a notebook shrinks a wide picture this far, and then scrolls


class Diagram:
    """A picture of a graph. It shows itself in a notebook, and prints as text. See `gv.draw`.

    >>> diagram = gv.draw("x * x", at={"x": 3})
    >>> diagram.svg[:4], diagram.source[:7]
    ('<svg', 'digraph')
    """

    def __init__(self, trace: Trace, options: Options) -> None:
        self._trace, self._options = trace, options
        self._scene = stage(trace, options)

    @cached_property
    def _picture(self) -> Picture:
        return Picture(self._trace, self._scene, self._options)

    @cached_property
    def svg(self) -> str:
        """The picture as SVG, for a file or for a place in a web page."""
        return self._picture.svg()

    @cached_property
    def source(self) -> str:
        """The graph in Graphviz's DOT language."""
        from gradviz.views.dot import dot_source

        return dot_source(self._scene, self._trace, self._options)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a .svg, .png, .pdf, .dot (or .gv) or .txt file, and return its path."""
        if not isinstance(path, str | os.PathLike):
            raise ArgumentError(f'save needs a file name, such as "graph.svg", not {path!r}.')
        file = Path(path).expanduser()
        kind = file.suffix.lower()[1:]
        if kind in ("png", "pdf"):
            content = self._painted(kind)
        elif kind in ("svg", "dot", "gv", "txt"):
            text = self.svg if kind == "svg" else repr(self) if kind == "txt" else self.source
            content = (text.rstrip("\n") + "\n").encode("utf-8", "backslashreplace")
        else:
            raise FormatError(
                f"A diagram cannot be saved as {file.name!r}. "
                "End the name with .svg, .png, .pdf, .dot or .txt."
            )
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return file

    def _painted(self, kind: str) -> bytes:
        from gradviz.views.painting import paint

        colours = theme.palette(self._options.theme)
        said = headline(self._scene, self._trace)
        return paint(*self._picture.shapes(self._trace), colours, kind, said)

    def __repr__(self) -> str:
        return listing(self._scene, self._trace, self._options)

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        try:
            return {"text/html": self._html(), "image/svg+xml": self.svg}
        except LayoutError as advice:
            from gradviz.views.table import table

            shown = table(self._trace)
            return {
                "text/html": f"<p>{xml(str(advice))}</p>{shown._repr_html_()}",
                "text/plain": f"{advice}\n{shown}",
            }

    def _html(self) -> str:
        # An image outlives the cleaning of an untrusted notebook, which inline SVG does not.
        # It learns the page's theme from the color-scheme of its element.
        width = self._picture.shapes(self._trace)[1]
        data = base64.b64encode(self.svg.encode()).decode()
        return (
            f'<div class="gv-drawing" style="overflow-x:auto">'
            f"<style>{theme.scheme_css('.gv-drawing img')}</style>"
            f'<img alt="{xml(headline(self._scene, self._trace))}" '
            f'style="max-width:100%;min-width:{width * _SMALLEST:.0f}px" '
            f'src="data:image/svg+xml;base64,{data}"></div>'
        )


def draw(
    subject: Any,
    /,
    *args: Any,
    at: Mapping[str, Any] | None = None,
    wrt: Any = None,
    order: int = 1,
    mode: Mode | None = None,
    grads: str | None = None,
    tangents: Mapping[str, Any] | None = None,
    **options: Any,
) -> Diagram:
    """Draw a graph with its values and gradients.

    The subject, `at`, `wrt`, `order`, `mode` and `tangents` are those of `gv.trace`. Tensors are
    drawn with each `.grad` as it stands; `grads="fresh"` computes the gradients anew. Options:

        direction  "LR" (left to right) or "TB" (top down)
        detail     "names", "values", "gradients" (the default), or "all" to hide no step
        digits     significant digits, 4 by default
        local      True writes local derivatives on the edges
        shade      True shades each gradient by its size
        depth      how many levels of scopes and loops to open, or "all"; by default, what fits
        focus      the name of a scope or a value to open the way to, or a list of names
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
    chosen = Options.of(options)
    if isinstance(subject, Trace) and grads in (None, "fresh"):
        trace = trace_of(subject, *args, at=at, wrt=wrt, order=order, mode=mode, tangents=tangents)
        return Diagram(trace, chosen)
    found = resolve(subject, args, at, wrt)
    if grads is None:
        grads = "stored" if found.is_live and order == 1 and mode in (None, "reverse") else "fresh"
    trace = found.trace(mode or "reverse", order, grads, tangents)
    if chosen.local and not trace.steps and grads == "stored":  # known before any backward pass
        trace = replace(trace, steps=found.trace().steps)
    return Diagram(trace, chosen)
