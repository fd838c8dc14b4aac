"""Which part of a graph is a network. Elsewhere a flat tanh or a closed ReLU is just a formula."""

import numpy as np

from gradviz.diagnosis.sweep import Sweep, family, has_weights, is_number, meant
from gradviz.engine.core.graph import ancestry, depending_on
from gradviz.engine.core.node import Node
from gradviz.ops.arrays.indexing import setitem_op
from gradviz.ops.elementwise import activations
from gradviz.ops.elementwise.activations import relu, sigmoid
from gradviz.ops.elementwise.arithmetic import add, div, mul, neg
from gradviz.ops.elementwise.elementary import exp
from gradviz.ops.elementwise.logic import where_op
from gradviz.ops.elementwise.piecewise import maximum
from gradviz.ops.op import Op

_ACTIVATIONS = {op for op in vars(activations).values() if isinstance(op, Op)}


class Network:
    """Weights are variables that enter a weighted sum. What follows one, or leads to a product of
    matrices, is `inside`."""

    def __init__(self, sweep: Sweep) -> None:
        self.weights = _variables(sweep)
        self.layers = [n for n in sweep.path if has_weights(n) and self.weights_of(n)]
        self.hidden = set(ancestry(self.layers))
        self.inside = self.hidden.union(depending_on(self._neurons(sweep), sweep.path))

    def weights_of(self, node: Node) -> list[Node]:
        return [self.weights[parent] for parent in node.parents if parent in self.weights]

    def _neurons(self, sweep: Sweep) -> list[Node]:
        """The layers, and their like: `w1 * x1 + w2 * x2`, `(w * x).sum()`, `tanh(w * h + b)`."""
        found, terms, relayed = list(self.layers), set(), set()
        for node in sweep.path:
            if meant(node) is mul and (weights := self.weights_of(node)):
                terms.add(node)
                users = sweep.users[node]
                if np.size(weights[0].value) > 1 and any(family(n) == "total" for n in users):
                    found.append(node)
                if any(map(is_activation, node.parents)):  # a weight times an earlier unit
                    relayed.update([node, *(n for n in users if meant(n) is add)])
            elif meant(node) is add and not terms.isdisjoint(node.parents):
                terms.add(node)
                found += [node] if terms.issuperset(node.parents) else []
        # The sigmoid that is written out begins with a minus.
        relayed.update([n for node in relayed for n in sweep.users[node] if meant(n) is neg])
        users = [user for node in relayed for user in sweep.users[node]]
        return found + [node for node in users if meant(node) is exp or is_activation(node)]


def _variables(sweep: Sweep) -> dict[Node, Node]:
    """For each variable, and each value that is one rearranged, scaled or masked: that variable."""
    found = {x: x for x in sweep.wrt}
    for node in sweep.path:
        tracked = [parent for parent in node.parents if parent.tracked]
        if node.op is not None and len(tracked) == 1 and tracked[0] in found:
            is_moved = node.op.is_view or family(node) == "reshaping" or node.op.role == "alias"
            is_scaled = family(node) == "scaling" and node.value.shape == tracked[0].value.shape
            if is_moved or (is_scaled and np.ndim(node.value) > 1):
                found.setdefault(node, found[tracked[0]])
    return found


def is_relu(node: Node) -> bool:
    if meant(node) in (mul, where_op, setitem_op) and np.ndim(node.value):  # by a mask: z * (z > 0)
        [z, *others] = [p.value for p in node.parents if p.tracked] or [0]
        return not others and bool(np.any(z < 0)) and np.array_equal(node.value, np.maximum(z, 0))
    return meant(node) is relu or (
        meant(node) is maximum and any(is_number(p, 0) for p in node.parents)
    )


def is_activation(node: Node) -> bool:
    return is_relu(node) or squashing(node) is not None or meant(node) in _ACTIVATIONS


def squashing(node: Node) -> Op | None:
    """The operation if it goes flat at both ends; sigmoid for 1 / (1 + exp(...)) written out."""
    if meant(node) is div and is_number(node.parents[0], 1) and meant(node.parents[1]) is add:
        terms = node.parents[1].parents
        if any(is_number(t, 1) for t in terms) and any(meant(t) is exp for t in terms):
            return sigmoid
    return node.op if node.op is not None and node.op.limits else None
