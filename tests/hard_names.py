"""Names that have broken diagrams. Each must appear as typed in every view."""

HARD_NAMES = [
    "<f> of <g>",
    "w\\",
    "x[::2]",
    "ij,jk->ik",
    "a|b {c}",
    "\"q\" & 'r'",
    "</script><b>",
    "50%_#$",
    "θ₁",
    "重み",
]
