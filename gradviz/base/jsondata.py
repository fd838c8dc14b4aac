"""Arrays and static arguments as strict JSON, for the plan and trace formats."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from gradviz.base.errors import FormatError, GradvizError

_DTYPES = {
    *("bool", "float16", "float32", "float64"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}
_NOT_FINITE = ("nan", "inf", "-inf")  # JSON has no such numbers, so they are written as text


def _number(value: Any) -> Any:
    return value if not isinstance(value, float) or math.isfinite(value) else repr(value)


def encode(value: Any) -> Any:
    """A number, text, None, tuple, slice, `...` or array as JSON data."""
    if isinstance(value, (np.ndarray, np.generic)) and value.dtype.name in _DTYPES:
        data = value.ravel().tolist()
        data = data if np.isfinite(value).all() else list(map(_number, data))
        return {"dtype": value.dtype.name, "shape": list(value.shape), "data": data}
    if type(value) is float:
        return value if math.isfinite(value) else {"float": repr(value)}
    if value is None or type(value) in (bool, int, str):
        return value
    if isinstance(value, tuple):
        return [encode(part) for part in value]
    if isinstance(value, slice):
        return {"slice": [value.start, value.stop, value.step]}
    if value is Ellipsis:
        return {"ellipsis": True}
    kind = getattr(value, "dtype", type(value).__name__)
    raise FormatError(f"A value of type {kind} cannot be written as JSON. Use numbers or arrays.")


def decode(data: Any) -> Any:
    """The reverse of `encode`. Call it within `reading`."""
    if isinstance(data, list):
        return tuple(map(decode, data))
    if not isinstance(data, dict):
        return data
    if data.keys() == {"float"} and data["float"] in _NOT_FINITE:
        return float(data["float"])
    if data.keys() == {"slice"} and all(e is None or type(e) is int for e in data["slice"]):
        start, stop, step = data["slice"]
        return slice(start, stop, step)
    if data.keys() == {"ellipsis"}:
        return ...
    if data.keys() != {"dtype", "shape", "data"} or data["dtype"] not in _DTYPES:
        raise ValueError(f"{str(data)[:60]} is not a value")
    kind, shape, entries = np.dtype(data["dtype"]).kind, data["shape"], data["data"]
    if not all(type(size) is int and size >= 0 for size in shape):
        raise ValueError(f"{str(shape)[:60]} is not a shape")
    if not isinstance(entries, list) or len(entries) != math.prod(shape):
        raise ValueError(f"an array of shape {tuple(shape)} has the wrong number of entries")
    allowed = {"f": (float, int), "b": (bool,)}.get(kind, (int,))
    for entry in entries:
        if type(entry) not in allowed and not (kind == "f" and entry in _NOT_FINITE):
            raise ValueError(f"{str(entry)[:60]!r} is not a {data['dtype']}")
    array = np.array([float(e) for e in entries] if kind == "f" else entries, data["dtype"])
    array = array.reshape(shape)
    array.flags.writeable = False
    return array if array.ndim else array[()]


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("an object has the same key twice")
    return found


@contextmanager
def reading(text: str | bytes, kind: str, newest: int) -> Iterator[dict[str, Any]]:
    """Parse a "gradviz-<kind>" file. Whatever goes wrong in the block is reported as damage."""
    cure = f"Write it again with {kind}.to_json()."
    if not isinstance(text, (str, bytes, bytearray)):
        raise FormatError(
            f"from_json needs JSON text, not a {type(text).__name__}. "
            "For a file, pass Path(name).read_bytes()."
        )
    try:
        # Editors on Windows add a byte order mark; given bytes, json detects the encoding.
        text = text.removeprefix("\ufeff") if isinstance(text, str) else text
        document = json.loads(text, object_pairs_hook=_unique)
    except (ValueError, RecursionError) as error:
        raise FormatError(
            f"This {kind} is not valid JSON; it may be truncated ({error}). "
            f"Pass the file's whole text, not its name. {cure}"
        ) from None
    if not isinstance(document, dict) or document.get("format") != f"gradviz-{kind}":
        raise FormatError(f'This is not a {kind}: its "format" is not "gradviz-{kind}". {cure}')
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise FormatError(f"This {kind} is damaged: its version is {version!r}. {cure}")
    if version > newest:
        raise FormatError(
            f"This {kind} has format version {version}, newer than this gradviz reads ({newest}). "
            "Upgrade gradviz-classroom."
        )
    try:
        yield document
    except FormatError:
        raise
    except KeyError as error:
        raise FormatError(f"This {kind} is damaged: {error} is missing. {cure}") from None
    except (
        GradvizError,
        ValueError,
        TypeError,
        IndexError,
        ArithmeticError,
        AttributeError,
        RecursionError,
    ) as error:
        raise FormatError(f"This {kind} is damaged: {error}. {cure}") from None
