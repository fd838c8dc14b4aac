"""Units that pass no gradient: dead ReLUs, saturation and clipping.

A healthy network has some of each, so a finding needs most of a layer, and some harm.
Outside a network it needs a loss that would have every entry move, while none can.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gradviz.diagnosis.findings import Finding
from gradviz.diagnosis.networks import Network, is_relu, squashing
from gradviz.diagnosis.sweep import Sweep, family, has_weights, is_number, meant
from gradviz.engine.core.graph import ancestry, depending_on
from gradviz.engine.core.node import Node
from gradviz.ops.elementwise.arithmetic import add, mul, pow, square, sub
from gradviz.ops.elementwise.piecewise import clip_op

_DEAD = 0.75  # of the units of a layer
_CHANCE = 1e-3  # of as many being dead in a healthy layer, where each is with a chance of a half
_FLAT = 0.99  # |tanh| from here on has under 2% of its steepest slope
_SATURATED = 0.85  # of the entries; a well-trained tanh layer can reach three quarters
_CLIPPED = 0.5
_HELD_BACK = 0.25  # of the entries: flat, although the loss would have them move back


def _layers(sweep: Sweep, is_wanted: Callable[[Node], bool]) -> list[list[Node]]:
    """Each array on its own; but scalars from one line together, as in a network of scalars."""
    groups: dict[Any, list[Node]] = defaultdict(list)
    for node in sweep.path:
        if node in sweep.grads and not node.place.order and np.size(node.value) and is_wanted(node):
            groups[node if np.ndim(node.value) else (node.site, meant(node))].append(node)
    return list(groups.values())


def _pooled(values: list[Any]) -> np.ndarray[Any, Any]:
    return np.concatenate([np.ravel(value) for value in values])


def _is_stuck(sweep: Sweep, layer: list[Node], side: np.ndarray[Any, Any]) -> bool:
    """Is every entry flat, at the wrong end for a squared error? A lone neuron can be."""
    if not np.all(side * _pooled([sweep.grads[each] for each in layer]) > 0):
        return False
    return any(map(_is_an_error, depending_on(layer, sweep.path)))


def _is_an_error(node: Node) -> bool:
    is_square = meant(node) is square or (meant(node) is pow and is_number(node.parents[1], 2))
    if is_square or (meant(node) is mul and node.parents[0] is node.parents[1]):
        return meant(node.parents[0]) is sub
    return node.op is not None and node.op.pairs_entries


def dead_relus(sweep: Sweep, network: Network) -> Iterator[Finding]:
    hidden = _before_weights(sweep)
    for layer in _layers(sweep, is_relu):
        node = layer[0]
        is_off = _pooled([each.value for each in layer]) == 0
        if network.inside.isdisjoint(layer) and not _is_stuck(sweep, layer, -1 * is_off):
            continue
        dead, units = _dead_units(node.value)
        if is_off.all() and not _is_hinge(node) and _starves(sweep, layer):
            count = "Its input is" if is_off.size == 1 else f"All {is_off.size} of its inputs are"
            what = f"{count} 0 or less, so no gradient passes"
        elif node in hidden and dead >= _DEAD * units and _chance(dead, units) < _CHANCE:
            what = f"{dead} of its {units} units are 0 for every sample, so they cannot learn"
        elif node in hidden and is_off.size >= 32 and is_off.mean() >= 0.98:
            what = f"{is_off.mean():.0%} of its inputs are 0 or less, so little gradient passes"
        else:
            continue
        yield sweep.finding(
            "dead-relu",
            node,
            f"The ReLU{_giving(sweep, node)} is dead. {what}.",
            "Lower the learning rate, start the biases at 0, centre the inputs, or use leaky_relu.",
        )


def _giving(sweep: Sweep, node: Node) -> str:
    return f" that gives {sweep.name(node)}" if node in sweep.recording.source_names else ""


def _dead_units(value: Any) -> tuple[int, int]:
    """How many units are off for a whole batch, and of how many. A small batch tells nothing."""
    if np.ndim(value) < 2:
        return 0, 1
    by_unit = np.moveaxis(value, 1 if value.ndim == 4 else -1, 0)  # images have channels first
    by_unit = by_unit.reshape(len(by_unit), -1)
    return (int((~by_unit.any(axis=1)).sum()) if by_unit.shape[1] >= 8 else 0), len(by_unit)


def _chance(dead: int, units: int) -> float:
    """Hoeffding's bound on so many heads, or the exact chance that all are."""
    return 0.5**units if dead == units else math.exp(-2 * units * (dead / units - 0.5) ** 2)


def _before_weights(sweep: Sweep) -> set[Node]:
    """The values that a later layer multiplies, as against those that are part of the loss."""
    products = [
        node
        for node in sweep.path
        if has_weights(node) or meant(node) is mul
        if len({parent for parent in node.parents if parent.tracked}) > 1
    ]
    return set(ancestry(products))


def _is_hinge(node: Node) -> bool:
    """A loss such as max(0, 1 - y * score) is meant to reach 0."""
    margin = next(parent for parent in node.parents if parent.tracked)
    terms = (
        margin.parents
        if meant(margin) is add
        else margin.parents[:1]
        if meant(margin) is sub
        else ()
    )
    return any(is_number(term) and term.value > 0 for term in terms)


def _starves(sweep: Sweep, layer: list[Node]) -> bool:
    """Is some variable behind these nodes left with no gradient at all?"""
    behind = set(ancestry(layer))
    return any(x in behind and not np.any(sweep.grads.get(x, 0)) for x in sweep.wrt)


def _is_harmful(
    sweep: Sweep, network: Network, layer: list[Node], side: np.ndarray[Any, Any]
) -> bool:
    """`side` is 1 or -1 where an entry is stuck high or low. A confident, right answer is stuck
    where the loss wants it; the harm is in those that it would move back."""
    if network.inside.isdisjoint(layer):
        return _is_stuck(sweep, layer, side)
    node = layer[0]
    is_the_loss = node in sweep.outputs or all(
        family(user) == "total" and user in sweep.outputs for user in sweep.users[node]
    )
    upstream = _pooled([sweep.grads[each] for each in layer])
    return is_the_loss or bool(np.mean(side * upstream > 0) >= _HELD_BACK)


def saturation(sweep: Sweep, network: Network) -> Iterator[Finding]:
    for layer in _layers(sweep, lambda node: squashing(node) is not None):
        node, values = layer[0], _pooled([each.value for each in layer])
        function = squashing(node)
        assert function is not None and function.limits is not None
        centred = np.interp(values, function.limits, (-1, 1))
        side = np.sign(centred) * (np.abs(centred) > _FLAT)
        if (share := np.mean(side != 0)) >= _SATURATED and _is_harmful(sweep, network, layer, side):
            yield sweep.finding(
                "saturation",
                node,
                f"The {function}{_giving(sweep, node)} is saturated: {_entries(share, side.size)} "
                "on a flat end, where the slope is under 2% of its greatest.",
                "Scale the inputs to about 1 and start with smaller weights, as `gv.nn.glorot` "
                "does. For a last layer, give the logits to a cross-entropy loss.",
            )


def _entries(share: float, count: int) -> str:
    return "its input is" if count == 1 else f"{share:.0%} of its {count:,} inputs are"


def clipping(sweep: Sweep, network: Network) -> Iterator[Finding]:
    for layer in _layers(sweep, lambda node: meant(node) is clip_op and node.parents[0].tracked):
        operands = ([parent.value for parent in node.parents] for node in layer)
        side = _pooled([1 * (x >= high) - 1 * (x <= low) for x, low, high in operands])
        if (share := np.mean(side != 0)) >= _CLIPPED and _is_harmful(sweep, network, layer, side):
            yield sweep.finding(
                "clipping",
                layer[0],
                f"The clip{_giving(sweep, layer[0])} blocks the gradient: "
                f"{_entries(share, side.size)} on a bound or beyond, where the slope is 0.",
                "Widen the bounds or scale the input. To keep log away from 0, use `log_softmax` "
                "or a loss on logits in place of clipped probabilities.",
            )
