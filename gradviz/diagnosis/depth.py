"""Gradients that shrink or grow, layer after layer, on their way back."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from gradviz.diagnosis.findings import Finding
from gradviz.diagnosis.networks import Network, is_activation
from gradviz.diagnosis.sweep import Sweep, has_weights, meant
from gradviz.engine.core.node import Node
from gradviz.ops.elementwise.arithmetic import mul, neg

_DEEP = 6  # operations that scale the gradient, one after another
# In powers of ten: over the whole way, and without the one step that does most. A single step
# is a scale factor or a confident prediction, not a matter of depth.
_VANISHING = (4.0, 3.0)
_EXPLODING = (3.0, 2.5)
_SMALL = 2.0  # powers of ten under the gradient of the output


def depth(sweep: Sweep, network: Network) -> Iterator[Finding]:
    levels = _levels(sweep)
    if not _is_deep(network, levels):
        return
    # What lies between the last layer of weights and the output is the loss.
    is_layer = [any(map(has_weights, nodes)) for nodes in levels]
    levels = levels[is_layer.index(True) if any(is_layer) else 0 :]
    sizes = [(nodes, size) for nodes in levels if np.isfinite(size := _log_norm(sweep, nodes))]
    if len(sizes) < _DEEP:
        return
    steps = np.diff([size for _, size in sizes])
    first, last = (_best_known(sweep, sizes[k][0]) for k in (0, -1))
    start, end = sweep.name(first), sweep.name(last)
    way = (
        f"by a factor of about 1e{abs(steps.sum()):.0f} on its way back through {len(steps)} "
        f"operations{f', from {start} to {end}' if start != end else ''}"
    )
    # The log of a long product starts with a huge gradient, which only shrinks to a usual size.
    is_small = sizes[-1][1] < _log_norm(sweep, list(sweep.seeds)) - _SMALL
    if is_small and _is_steady(-steps, *_VANISHING):
        yield sweep.finding(
            "vanishing",
            last,
            f"The gradient shrinks {way}, so what comes early hardly learns.",
            "Use ReLU with `gv.nn.he` or tanh with `gv.nn.glorot`; add residual connections or "
            "normalisation; for sequences, use an LSTM or shorter ones.",
        )
    elif _is_steady(steps, *_EXPLODING):
        yield sweep.finding(
            "exploding",
            last,
            f"The gradient grows {way}, so no one learning rate suits every layer.",
            "Start with smaller weights, as `gv.nn.he` and `gv.nn.glorot` do; add normalisation; "
            "or limit the step with `gv.nn.clip_grad_norm_`.",
        )


def _is_deep(network: Network, levels: list[list[Node]]) -> bool:
    """Does it have layer after layer of activations, or of weights?

    Newton's method and a Markov chain forget where they started, and compound interest grows,
    as they should. So a matrix or two that are used again and again make no layers.
    """
    matrices = {w for n in network.layers for w in network.weights_of(n) if np.ndim(w.value) > 1}
    products = set(network.layers if len(matrices) >= _DEEP // 2 else ())

    def is_layer(node: Node) -> bool:
        is_learnt = node in products and sum(parent.tracked for parent in node.parents) > 1
        return is_learnt or (node in network.inside and is_activation(node))

    def is_weight_times_state(node: Node) -> bool:  # h = w * h: the smallest recurrent network
        is_chain = all(p.tracked and p.op in (None, node.op) for p in node.parents)
        return is_chain and (node.op is mul or has_weights(node))

    layers = sum(any(map(is_layer, nodes)) for nodes in levels)
    return layers >= _DEEP // 2 or all(any(map(is_weight_times_state, nodes)) for nodes in levels)


def _is_steady(steps: np.ndarray, whole: float, rest: float) -> bool:
    return bool(steps.sum() > whole and steps.sum() - steps.max() > rest)


def _scales(node: Node) -> bool:
    op = meant(node)
    if op is None or op is neg:
        return False
    return op.kind != "linear" and op.family not in ("sum", "reshaping") and op.role != "alias"


def _levels(sweep: Sweep) -> list[list[Node]]:
    """The operations that scale a gradient, by how many more lie on the longest way to the output.

    Those of one level count together, so one quiet unit or sample is no finding.
    """
    distance: dict[Node, int] = defaultdict(int)
    levels: dict[int, list[Node]] = defaultdict(list)
    for node in reversed(sweep.path):
        if node not in sweep.grads:
            continue
        if _scales(node):
            levels[distance[node]].append(node)
        for parent in node.parents:
            distance[parent] = max(distance[parent], distance[node] + _scales(node))
    return [levels[k] for k in sorted(levels)]


def _log_norm(sweep: Sweep, nodes: list[Node]) -> float:
    entries = np.concatenate([np.ravel(sweep.grads[node]) for node in nodes]).astype(float)
    largest = np.abs(entries).max(initial=0)  # divided out, so that no square overflows
    return float(np.log10(largest) + np.log10(np.linalg.norm(entries / largest)))


def _best_known(sweep: Sweep, nodes: list[Node]) -> Node:
    """One of the nodes, or a value made soon after it that has a name."""
    start = node = max(
        nodes, key=lambda each: _log_norm(sweep, [each]) if np.any(sweep.grads[each]) else -np.inf
    )
    for _ in range(4):
        if node in sweep.recording.source_names:
            return node
        node = next(iter(sweep.users[node]), node)
    return start
