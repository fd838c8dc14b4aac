"""Backpropagation. This is the only backward pass: every gradient and every view comes from it."""

from collections.abc import Callable, Container
from typing import Any

import numpy as np

from gradviz.engine.node import Node
from gradviz.ops.identity import astype_op
from gradviz.ops.op import Array
from gradviz.ops.shapes import sum_to_op

# observe(node, index, upstream, contribution, total) hears of each edge: from `node` to its
# parent number `index`, whose gradient so far is `total`.
Observer = Callable[[Node, int, Array, Array, Array], None]
Lift = Callable[[Node], Any]


def backpropagate(
    seeds: dict[Node, Array],
    nodes: list[Node],
    keep: Container[Node],
    lift: Lift | None = None,
    observe: Observer | None = None,
) -> dict[Node, Array]:
    """Carry gradients from `seeds` back through `nodes`, which come parents first.

    Returns the gradients of the leaves, and of the nodes in `keep`. The rules are given plain
    arrays, unless `lift` turns nodes into Tensors: then the pass is itself recorded.
    """
    grads = dict(seeds)
    wanted = set(nodes)
    for node in reversed(nodes):  # so every use of a node is done before the node itself
        op, parents = node.op, node.parents
        if op is None or node not in grads:
            continue
        g = grads[node] if node in keep else grads.pop(node)
        if lift is None:
            out, inputs = node.value, [parent.value for parent in parents]
        else:
            out, inputs = lift(node), [lift(parent) for parent in parents]

        shares = None
        for index, parent in enumerate(parents):
            if parent not in wanted:
                continue
            if op.joint_rule is not None:
                shares = shares or op.joint_rule(g, out, *inputs, **node.args)
                share = shares[index]
            else:
                rule = op.rules[index] if index < len(op.rules) else None
                share = rule and rule(g, out, *inputs, **node.args)
            if share is None:
                continue
            if type(share) is not np.float64 or type(parent.value) is not np.float64:
                share = fit(share, parent.value)
            # A value used several times gathers a share from each use.
            grads[parent] = grads[parent] + share if parent in grads else share
            if observe is not None:
                observe(node, index, g, share, grads[parent])
    return grads


def fit(share: Array, value: Array) -> Array:
    """Undo what NumPy did to an input on the way in: broadcasting, and a change of type."""
    if share.shape != value.shape:
        share = sum_to_op(share, shape=value.shape)
    if share.dtype != value.dtype:
        share = astype_op(share, dtype=value.dtype.name)
    return share
