"""Formulas as people type them."""

from collections.abc import Collection
from typing import Any, Protocol


class Formula(Protocol):
    names: tuple[str, ...]  # the variables, in the order in which they first appear

    def __call__(self, *values: Any) -> Any: ...


def parse_formula(text: str, known: Collection[str] = ()) -> Formula:
    raise NotImplementedError
