"""A forward pass and a backward pass, as two functions or as the methods of a layer."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np

from gradviz.base.errors import ArgumentError, DataError
from gradviz.checking.claims.claim import Reading, fitted, listed
from gradviz.checking.claims.forms import (
    SEQUENCES,
    fitting_owners,
    numbers,
    past_settings,
    plain,
    promoted,
)
from gradviz.checking.claims.keys import gradients_in, is_numbers
from gradviz.checking.claims.parameters import Path, Slot, gradient_slots, slots
from gradviz.checking.claims.readings import required
from gradviz.checking.claims.stumbles import with_shapes_noted
from gradviz.engine.transforms.calls import parameter_names
from gradviz.engine.transforms.trees import leaves, named_leaves, rebuild, tree_map
from gradviz.tracing.subjects.function import FunctionSubject
from gradviz.tracing.subjects.printing import unheard

_RATES = ("lr", "learning_rate", "rate", "eta", "step_size")
_OUTPUTS = ("out", "output", "outputs", "y", "a")
_RATE = 0.1  # not 0, so that an update which comes too early shows
Takes = Literal["dout", "input", "output"]


class Pass(NamedTuple):
    """How to call a forward function and then its backward function.

    It is callable, and so what the two functions reach counts as reached from it.
    """

    forward: Callable[..., Any]
    backward: Callable[..., Any]
    layer: Any  # None for two functions
    names: list[str]  # of the forward function's arguments
    wanted: list[str]  # the backward function's parameters
    takes: Takes = "dout"  # what it is given in place of the upstream gradient

    def __call__(self, args: Sequence[Any]) -> tuple[Any, Any]:
        """The outputs, and the cache."""
        returned = self.forward(*args)
        if returned is None:  # some courses keep the output on the layer
            kept = (getattr(self.layer, name, None) for name in _OUTPUTS)
            returned = next((value for value in kept if value is not None), None)
        if returned is None:
            raise DataError("The forward pass returned None. Is a `return` missing?")
        if not isinstance(returned, tuple):
            return returned, args[0] if len(args) == 1 else tuple(args)
        count = len(self._upstream(len(returned)))
        out, rest = returned[:count] if count > 1 else returned[0], returned[max(count, 1) :]
        return out, rest[0] if len(rest) == 1 else rest

    def _upstream(self, most: int) -> list[str]:
        """The parameters that take upstream gradients: one, or `dh, dc` for two outputs."""
        others = [k for k in self.wanted if k not in (*self.names, *_RATES) and "cache" not in k]
        others = sorted(others, key=lambda name: name in _OUTPUTS) or [
            name for name in self.wanted[:1] if self.wanted[1:] or name in self.names[:1]
        ]
        more = [name for name in others[1:] if name.startswith(("d", "grad"))]
        return (others[:1] + more)[:most]

    def back(self, args: Sequence[Any], out: Any, cache: Any, dout: Any) -> Any:
        dout = dout if self.takes == "dout" else args[0] if self.takes == "input" else out
        upstream = dout if isinstance(out, tuple) else (dout,)
        values = dict(zip(self._upstream(len(upstream)), upstream, strict=False))
        values = {
            **dict.fromkeys(_RATES, _RATE),
            **dict(zip(self.names, args, strict=True)),
            **values,
        }
        rest = [name for name in self.wanted if name not in values]
        if len(rest) == 1 and not (rest[0].lower() in _OUTPUTS and args and cache is args[0]):
            values[rest[0]] = cache
        elif len(rest) == 1:
            values[rest[0]] = out
        elif isinstance(cache, tuple) and len(cache) == len(rest):
            values.update(zip(rest, cache, strict=True))
        elif rest:
            raise ArgumentError(
                f"It is not clear what to give the backward pass for {listed(rest)}. Wrap it: "
                "gv.check_layer(forward, lambda dout, cache: backward(...), ...)."
            )
        return self.backward(*(values[name] for name in self.wanted))


def layer_reading(
    forward: Any,
    backward: Any,
    layer: Any,
    args: Sequence[Any],
    dout: Any,
    wrt: Any,
    takes: Takes = "dout",
    owners: int = 0,
) -> Reading:
    """The layer's weights become further arguments, which are one variable with its own arrays.

    `owners` chooses among the other arguments that the gradients may belong to, counting from 1.
    """
    names, count = parameter_names(forward, len(args)), len(args)
    both = Pass(forward, backward, layer, names, _parameters(forward, backward, args), takes)
    before = {path: slot for path, slot in slots(layer).items() if slot.is_floats}

    def rehearsal(*args: Any) -> Any:
        out, cache = both(args)
        upstream = _upstream(out, both, dout)
        now = slots(layer)
        kept = [path for path, slot in before.items() if now.get(path, slot).value is slot.value]
        with_shapes_noted(both.back, args, out, cache, tree_map(np.array, upstream))
        return upstream, _Held((kept, slots(layer)))

    with unheard():
        subject = FunctionSubject(forward, tree_map(plain, args), [], names)
        upstream, held = subject.call({}, rehearsal)
    kept, after = held.value
    places = gradient_slots({path: before[path] for path in kept}, after)
    weights = _distinct(
        [path for path in kept if not _is_a_gradient(path, places, after)], before, places
    )
    weights = [p for p in weights if p in places or np.ndim(before[p].value)]
    all_names = names + [before[p].name + "′" * (before[p].name in names) for p in weights]
    scalars = [(k, before[p]) for k, p in enumerate(weights, count) if not np.ndim(before[p].value)]
    inputs = gradient_slots({(name,): None for name in names}, after)

    def run(everything: Sequence[Any]) -> tuple[Any, Any]:
        for k, slot in scalars:
            slot.holder[slot.key] = everything[k]
        return both(everything[:count])

    def loss(*everything: Any) -> Any:
        return run(everything)[0]

    def gradient(*everything: Any, start: float = 0.0) -> dict[str, Any]:
        out, cache = run(everything)
        for slot in map(slots(layer).get, places.values()):  # as zero_grad does, for `+=`
            if slot is not None and slot.is_floats and not isinstance(slot.holder, tuple):
                slot.holder[slot.key] = _filled(slot.value, start)
        given = tree_map(lambda part: np.array(promoted(part))[()], upstream)
        returned = both.back(everything[:count], out, cache, given)
        now = slots(layer)
        found = {name: now[path].value for (name,), path in inputs.items() if returned is None}
        for name, path in zip(all_names[count:], weights, strict=True):
            found |= {name: now[places[path]].value} if path in places else {}
        return found | _returned(returned, template, count, owners)

    functools.update_wrapper(loss, forward, ("__name__",), ())
    everything = [*tree_map(plain, args), *(before[path].value for path in weights)]
    template = FunctionSubject(loss, everything, wrt, all_names)
    subject = template.variant(
        tied={*template.tied, *all_names[count:]}, args=tree_map(promoted, everything)
    )
    with unheard():
        found = subject.variant(wrt=[]).call({}, gradient)
    if all(value is None for value in found.values()):
        raise DataError(
            "The backward pass gave no gradient. Is a `return` missing? A layer may also keep "
            "its gradients, as `self.dW`, `self.grad_W` or `self.grads['W']`."
        )
    notes, doubt = _gaps(template, found) if wrt is None else ((), "")
    reading = Reading(subject, gradient, None, wrt is not None, upstream, notes=notes, doubt=doubt)
    with unheard(), suppress(Exception):  # the layer need not accept other gradients than zeros
        if places:
            again = subject.variant(wrt=[]).call({}, functools.partial(gradient, start=1.0))
            reading = reading._replace(has_momentum=_keeps_a_part(found, again))
    return reading


class _Held:
    """Carries objects out of a run as they are, where arrays would be copied."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _parameters(forward: Any, backward: Any, args: Sequence[Any]) -> list[str]:
    try:
        signatures = inspect.signature(forward), inspect.signature(backward)
    except (TypeError, ValueError):
        return ["dout", "cache"]
    try:
        signatures[0].bind(*args)
    except TypeError as error:
        raise ArgumentError(
            f"The arguments do not fit the forward pass {signatures[0]}: {error}."
        ) from None
    parameters = list(signatures[1].parameters.values())
    if any(p.kind == p.VAR_POSITIONAL for p in parameters):
        return ["dout"] if inspect.ismethod(backward) else ["dout", "cache"]
    # `backward(self, dout=1)` and `backward(dout, cache=None)` take them too.
    usual = [p.name for k, p in enumerate(parameters[:2]) if k == 0 or "cache" in p.name]
    return max(required(signatures[1]), usual, key=len)


def _upstream(out: Any, both: Pass, dout: Any) -> Any:
    """Random, since ones hide most slips; in float32's digits, so that it suits any layer."""
    if dout is not None:
        return rebuild(out, fitted(dout, [numbers(y, "The output") for y in leaves(out)]) or [])
    rng, parts = np.random.default_rng(7), []
    for y in (numbers(y, "The output of the forward pass") for y in leaves(out)):
        if not both.wanted or both.wanted == ["cache"]:  # a loss, where the backward pass starts
            parts.append(np.ones(y.shape))
        else:
            draw = rng.uniform(0.5, 1.5, y.shape) * rng.choice([-1, 1], y.shape)
            parts.append(np.asarray(draw).astype(np.float32).astype(float))
    return rebuild(out, parts)


def _is_a_gradient(path: Path, places: Mapping[Path, Path], after: Mapping[Path, Slot]) -> bool:
    """`self.dx`, left by an earlier call, is no weight; nor is the `self.x` that it is of."""
    return path in places.values() or path in gradient_slots(after, after).values()


def _distinct(paths: list[Path], held: Mapping[Path, Slot], places: Any) -> list[Path]:
    """One path to each array, with its gradient if any has that."""
    first: dict[Any, Path] = {}
    for path in sorted(paths, key=lambda path: path not in places):
        first.setdefault(id(held[path].value) if np.ndim(held[path].value) else path, path)
    return [path for path in paths if path in first.values()]


def _filled(value: Any, number: float) -> Any:
    if isinstance(value, np.ndarray) and value.flags.writeable:
        value[...] = number
        return value
    return 0 * value + number


def _keeps_a_part(from_zeros: Mapping[str, Any], from_ones: Mapping[str, Any]) -> bool:
    """`dW = ...` keeps nothing of the old `dW`, and `dW += ...` all of it."""
    pairs = ((x, from_ones[name]) for name, x in from_zeros.items() if is_numbers(x))
    return any(0.01 < np.mean(other - x) < 0.9999 for x, other in pairs)


def _returned(returned: Any, subject: FunctionSubject, count: int, owners: int) -> dict[str, Any]:
    """By name, what a backward pass returned: `dx, dw, db`, or a dict, or `dx` and a dict."""
    trees = dict(zip(subject.parameters, subject.args, strict=True))
    floats = {k: tree for k, tree in trees.items() if _is_floats(tree)}
    parts = list(returned) if isinstance(returned, SEQUENCES) else [returned]
    if returned is None or (
        floats and isinstance(next(iter(floats.values())), SEQUENCES) and type(returned) is list
    ):
        parts = [returned] if returned else []
    known = {name.rpartition(".")[2].split("'")[-2:][0]: name for name in floats}
    for name, tree in floats.items():
        known |= {key: f"{name}[{key!r}]" for key in tree} if isinstance(tree, dict) else {}
    found: dict[str, Any] = {}
    values = dict(_named(trees)) | trees
    for part in [part for part in parts if isinstance(part, Mapping)]:
        keys = gradients_in(part, {short: values[name] for short, name in known.items()})
        found |= {known[short]: part[key] for short, key in keys.items()}
    parts = [part for part in parts if not isinstance(part, Mapping)]
    names = [k for k, tree in floats.items() if not isinstance(tree, dict)]
    if len(parts) > len(names) or (len(parts) == count and None in map(_none_or_not, parts)):
        names = list(trees)  # with None for the labels
    if len(parts) > len(names):
        raise ArgumentError(
            f"The backward pass returns {len(parts)} gradients, but the variables are "
            f"{', '.join(floats) or 'none'}. Return one for each, in that order, or a dict."
        )
    ways = list(islice(fitting_owners(subject, parts if parts[1:] else [*parts, None][0]), 2))
    names = list(ways[0]) if len(ways) == 1 and len(parts) < len(names) else names
    names = list(past_settings(subject, parts)[owners - 1]) if owners else names
    pairs = zip(names, parts, strict=False)
    return found | {name: part for name, part in pairs if name in floats or is_numbers(part)}


def _none_or_not(part: Any) -> Any:
    return None if part is None else True


def _named(trees: Mapping[str, Any]) -> list[tuple[str, Any]]:
    return [pair for name, tree in trees.items() for pair in named_leaves(tree, name)]


def _is_floats(tree: Any) -> bool:
    parts = leaves(tree)
    return bool(parts) and all(is_numbers(x) and np.result_type(x).kind == "f" for x in parts)


def _gaps(subject: FunctionSubject, found: Mapping[str, Any]) -> tuple[tuple[str, ...], str]:
    """A note on the arrays that have no gradient, and a doubt if one is left as None."""
    trees = dict(zip(subject.parameters, subject.args, strict=True))
    arrays = [k for k, x in trees.items() if isinstance(x, np.ndarray) and x.dtype.kind == "f"]
    missing = [name for name in arrays if name not in found]
    notes = (
        (f"No gradient was found for {listed(missing)}, so none was checked.",) if missing else ()
    )
    if not (unwritten := [name for name in arrays if found.get(name, 0) is None]):
        return notes, ""
    return notes, (
        f"The gradient of {listed(unwritten)} is None. The others are right. Write it, or choose "
        "what to check with wrt=."
    )
