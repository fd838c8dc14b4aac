"""Paint shapes as PNG or PDF, with matplotlib. It leaves pyplot and the user's style alone."""

import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from matplotlib import font_manager, style
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline
from matplotlib.text import Text as Words
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from gradviz.base.errors import warn
from gradviz.views.shapes import Group, Path, Rect, Shape, Text, band, printable

_LATIN = ("Arial", "Liberation Sans", "Arimo", "Helvetica", "DejaVu Sans")
_CJK = ("Noto Sans CJK", "Hiragino Sans", "PingFang", "Yu Gothic", "Microsoft YaHei", "Malgun")
_ALIGN = {"start": "left", "middle": "center", "end": "right"}
_MOST_PIXELS = 40e6


@cache
def _families(is_wide: bool) -> list[str]:
    """The installed fonts to try for each letter, in order."""
    installed = sorted({font.name for font in font_manager.fontManager.ttflist})
    wide = [next((name for name in installed if name.startswith(start)), "") for start in _CJK]
    return [name for name in (*_LATIN, *wide * is_wide) if name in installed]


def _flat(shapes: Sequence[Shape], x: float, y: float) -> Iterator[tuple[Any, float, float]]:
    for shape in shapes:
        if isinstance(shape, Group):
            yield from _flat(shape.shapes, x + shape.at[0], y + shape.at[1])
        elif isinstance(shape, Rect):
            run = band(shape.width, shape.height, shape.radius, shape.radius).runs[0]
            paint = (shape.fill, shape.stroke, shape.pen, shape.dashed, shape.opacity)
            yield Path([[*run, run[0]]], *paint), x + shape.x, y + shape.y
        else:
            yield shape, x, y


def _patch(path: Path, colours: Mapping[str, str]) -> PathPatch:
    points, codes = [], []
    for run in path.runs:
        for k, segment in enumerate(run):
            points += segment
            code = Outline.CURVE4 if len(segment) == 3 else Outline.LINETO if k else Outline.MOVETO
            codes += [code] * len(segment)
        if run[-1] == run[0]:
            codes[-1] = Outline.CLOSEPOLY
    return PathPatch(
        Outline(points, codes),
        facecolor=colours.get(path.fill, "none"),
        edgecolor=colours.get(path.stroke, "none"),
        linewidth=path.pen,
        linestyle=(0, (4 / path.pen, 3 / path.pen)) if path.dashed else "-",
        alpha=path.opacity if path.opacity < 1 else None,
        snap=False,
    )


def _words(text: Text, colours: Mapping[str, str]) -> Words:
    words = printable(text.text)
    font = FontProperties(
        _families(any(letter >= "\u2e80" for letter in words)),
        "italic" if text.italic else "normal",
        weight="bold" if text.bold else "normal",
        size=text.size,
    )
    width = text_to_path.get_text_width_height_descent(words, font, ismath=False)[0]
    if width > text.width + 2:  # this font is wider than the one that was measured
        font.set_size(text.size * (text.width + 2) / width)
    return Words(
        text.x,
        text.y,
        words,
        color=colours[text.fill],
        fontproperties=font,
        horizontalalignment=_ALIGN[text.anchor],
        parse_math=False,
    )


def paint(
    shapes: Sequence[Shape],
    width: float,
    height: float,
    colours: Mapping[str, str],
    kind: str,
    description: str,
) -> bytes:
    """`kind` is "png" or "pdf". One unit is one point, and a PNG has three pixels to each."""
    scale = min(3, math.sqrt(_MOST_PIXELS / (width * height)), 32000 / max(width, height))
    file = io.BytesIO()
    with style.context("default"), warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        figure = Figure((width / 72, height / 72), dpi=72 * scale, facecolor=colours["page"])
        for order, (shape, x, y) in enumerate(_flat(shapes, 0, 0)):
            if isinstance(shape, Path) and not shape.opacity:
                continue
            artist = _words(shape, colours) if isinstance(shape, Text) else _patch(shape, colours)
            place = Affine2D().translate(x, y - height).scale(1 / width, -1 / height)
            artist.set(transform=place + figure.transFigure, zorder=order)
            figure.add_artist(artist)
        metadata = {"Subject": description, "CreationDate": None}
        figure.savefig(
            file, format=kind, metadata=metadata if kind == "pdf" else {"Description": description}
        )
    if any("missing from" in str(warning.message) for warning in heard):
        warn(f"No font was found for some letters in the {kind.upper()}. Save as .svg instead.")
    return file.getvalue()
