"""Lets a low layer ask for a rich display or a plot without importing the layer that draws it."""

from importlib import import_module
from typing import Any

_PROVIDERS: dict[str, str] = {}


def provide(kind: str, target: str) -> None:
    """Say that the function `target`, written "module:name", draws things of this kind."""
    _PROVIDERS[kind] = target


def load(target: str) -> Any:
    module, _, name = target.partition(":")
    return getattr(import_module(module), name) if name else import_module(module)


def render(kind: str, *args: Any, **options: Any) -> Any:
    """Draw with the provider of `kind`. None if there is none, which IPython takes as "text"."""
    return load(_PROVIDERS[kind])(*args, **options) if kind in _PROVIDERS else None
