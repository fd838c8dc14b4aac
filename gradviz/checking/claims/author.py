"""The user's backward code, as something that can be run again."""

import sys
from collections.abc import Callable, Mapping
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from gradviz.base.reach.users import is_users_code
from gradviz.base.reach.walk import Reach
from gradviz.checking.claims.forms import argument_leaves
from gradviz.engine.transforms.trees import named_leaves
from gradviz.tracing.subjects.function import FunctionSubject
from gradviz.tracing.subjects.subject import Point


class Author:
    """`function` takes the arguments of `plain`, and `read` finds the gradients in its result."""

    def __init__(
        self, plain: FunctionSubject, function: Callable[..., Any], read: Callable[[Any], Point]
    ) -> None:
        self._plain, self._function, self._read = plain, function, read
        self.names = plain.arguments.keys()  # of the variables

    def __call__(self, moved: Mapping[str, Any]) -> Point:
        return self._read(self._plain.call(in_own_types(self._plain, moved), self._function))

    def functions(self, with_forward: bool = False) -> list[FunctionType]:
        """All of the user's that it can call."""
        forward = self._plain.function if with_forward else None
        reached = Reach({"all": (self._function, forward, argument_leaves(self._plain))}).objects
        return [f for f in reached if type(f) is FunctionType and is_users_code(f.__code__)]

    def overwritten(self) -> list[str]:
        """The variables that it writes to in place."""
        function, plain = self._function, self._plain
        after = plain.variant(args=plain.call({}, lambda *args: (function(*args), args)[1]))
        now = argument_leaves(after)
        return [k for k, x in plain.arguments.items() if not np.array_equal(x, now.get(k, x))]


def in_own_types(plain: FunctionSubject, moved: Mapping[str, Any]) -> Point:
    return {name: np.asarray(x, plain.arguments[name].dtype) for name, x in moved.items()}


def author_within(plain: FunctionSubject, claims: Point) -> Author | None:
    """In `lambda W: net.loss(X, y)[0]`, the claimed gradient is computed and then dropped."""
    loss = plain.function

    def function(*args: Any) -> dict[Any, Any]:
        returned = {}

        def hear(frame: FrameType, event: str, value: Any) -> None:
            code = frame.f_code
            if event == "return" and type(value) in (tuple, list, dict) and is_users_code(code):
                for path, part in list(named_leaves(value))[1:]:
                    if isinstance(part, (np.ndarray, float)):
                        returned[code.co_filename, code.co_firstlineno, path] = np.array(part)

        sys.setprofile(hear)
        try:
            loss(*args)
        finally:
            sys.setprofile(None)
        return returned

    if sys.getprofile() is not None or not all(map(np.any, claims.values())):
        return None
    places = {
        name: place
        for place, value in plain.call({}, function).items()
        for name, claim in claims.items()
        if value.shape == claim.shape and value.dtype.kind == "f"
        if np.abs(value - claim).max() <= 1e-5 * np.abs(claim).max()
    }
    if places.keys() != claims.keys():
        return None
    return Author(plain, function, lambda returned: {k: returned[places[k]] for k in claims})
