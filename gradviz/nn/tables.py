"""A small table, as aligned text and as HTML that takes the page's own colours."""

from collections.abc import Container, Sequence
from html import escape

Rows = Sequence[Sequence[str]]  # the first row is the heading


def table_text(rows: Rows, numeric: Container[int]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def cell(k: int, text: str) -> str:
        return text.rjust(widths[k]) if k in numeric else text.ljust(widths[k])

    return "\n".join("  ".join(cell(k, t) for k, t in enumerate(row)).rstrip() for row in rows)


def table_html(rows: Rows, numeric: Container[int]) -> str:
    def line(row: Sequence[str], tag: str, style: str = "") -> str:
        cells = (
            f'<{tag} style="text-align:{"right" if k in numeric else "left"};white-space:pre-wrap;'
            f'padding:.25em .8em;{style}">{escape(text)}</{tag}>'
            for k, text in enumerate(row)
        )
        return f"<tr>{''.join(cells)}</tr>"

    # The classes stop MathJax from reading a $ in a name as mathematics.
    return (
        '<table class="tex2jax_ignore mathjax_ignore" style="border-collapse:collapse;'
        'margin-left:0;font-variant-numeric:tabular-nums">'
        f"<thead>{line(rows[0], 'th', 'border-bottom:1px solid #8888')}</thead>"
        f"<tbody>{''.join(line(row, 'td') for row in rows[1:])}</tbody></table>"
    )
