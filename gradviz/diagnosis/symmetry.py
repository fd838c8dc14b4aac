"""Hidden units that are copies of one another, and that training will keep so."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gradviz.diagnosis.findings import Finding
from gradviz.diagnosis.networks import Network, is_activation
from gradviz.diagnosis.sweep import Sweep, has_weights
from gradviz.engine.core.graph import depending_on
from gradviz.engine.core.node import Node


def symmetry(sweep: Sweep, network: Network) -> Iterator[Finding]:
    """Units with the same weights part ways if their gradients differ, so those must agree too."""
    for node in sweep.path:
        if node not in network.hidden or node not in sweep.grads or not is_activation(node):
            continue
        sizes = _alike(node.value) & _alike(sweep.grads[node])
        for layer, weights in _feeding(network, node) if sizes else ():
            units = sizes & _alike(weights.value) & _alike(sweep.grads.get(weights))
            if units and not _is_data(sweep, network, weights, layer, node):
                how = "the same weights" if np.any(weights.value) else "weights of 0"
                name = sweep.name(weights) if weights in sweep.recording.source_names else "a layer"
                yield sweep.finding(
                    "symmetry",
                    layer,
                    f"All {max(units)} hidden units of {name} have {how} and get the same "
                    "gradient, so they stay copies of one another.",
                    "Start the weights at random, as `gv.nn.he` and `gv.nn.glorot` do. Biases may "
                    "start at 0.",
                )
                return  # the later layers have the same cause and cure


def _alike(array: Any) -> set[int]:
    """The lengths of the axes along which nothing changes, but for rounding."""
    return {
        size
        for axis, size in enumerate(np.shape(array))
        if size > 1 and np.size(array)
        if np.ptp(array, axis=axis).max() <= 1e-6 * np.abs(array).max()
    }


def _is_data(sweep: Sweep, network: Network, matrix: Node, layer: Node, unit: Node) -> bool:
    """A batch of equal examples may be a variable too. It stands where the next layer has its
    input, as `X` and `h` do in `X @ W1` and `h @ W2`."""
    if sum(np.ndim(w.value) > 1 for w in network.weights_of(layer)) < 2:
        return False
    later = set(depending_on([unit], sweep.path))
    following = next(node for node in network.layers if node in later)
    pairs = zip(layer.parents, following.parents, strict=False)
    return any(network.weights.get(ours) is matrix and theirs in later for ours, theirs in pairs)


def _feeding(network: Network, unit: Node) -> Iterator[tuple[Node, Node]]:
    """The nearest layers before an activation, each with its matrix."""
    waiting, seen = list(unit.parents), set()
    while waiting:
        node = waiting.pop()
        if node in seen or not node.tracked or is_activation(node):
            continue
        seen.add(node)
        if has_weights(node):
            yield from ((node, w) for w in network.weights_of(node) if np.ndim(w.value) > 1)
        else:
            waiting += node.parents
