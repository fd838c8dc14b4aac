"""Faults of bookkeeping: gradients left over, and parameters that training cannot reach."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from gradviz.base.sites import where
from gradviz.diagnosis.findings import Finding
from gradviz.diagnosis.sweep import Sweep, family
from gradviz.engine.core.graph import ancestry, depending_on
from gradviz.engine.core.node import Node
from gradviz.engine.notes import describe
from gradviz.engine.passes.accumulate import owner
from gradviz.engine.tensor.internal import grad_of, last_node, node_of
from gradviz.engine.tensor.tensor import Tensor
from gradviz.ops.identity import stop_grad_op

_MOST_LOST = 20
_IN_PLACE = "Update it in place: `with gv.no_grad(): w -= lr * w.grad`."


def _listed(names: Iterable[str]) -> str:
    names = list(dict.fromkeys(names))
    if len(names) > 4:
        return f"{', '.join(names[:3])} and {len(names) - 3} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def leftovers(sweep: Sweep, given: list[Tensor]) -> Iterator[Finding]:
    """Summing over several batches is fine. Summing over an update, or two orders, is not."""
    held = {tensor: describe(last_node(tensor), "a parameter") for tensor in given}
    held.update(
        (t, sweep.name(node))
        for node in sweep.recording.parameters
        if (t := owner(node)) is not None
    )
    grads = [(grad_of(tensor), name) for tensor, name in held.items()]
    sums = [(node_of(grad), name) for grad, name in grads if isinstance(grad, Tensor)]
    sums += [(node, "the variable") for node in sweep.outputs if node.passes and not sums]
    groups = defaultdict(list)
    for gradient, name in sums:
        if len(gradient.passes) == 2:
            first, last = gradient.passes
            is_mixed = first.recorded and first.order < last.order
            if is_mixed or first.version != last.version:
                groups[is_mixed, first.site, last.site].append(name)
    for (is_mixed, first_site, last_site), names in groups.items():
        if is_mixed:
            yield sweep.finding(
                "mixed-orders",
                last_site,
                f"The .grad of {_listed(names)} is a first derivative plus a second: the result of "
                f"the backward pass{where(first_site)} was still in it.",
                "Keep the first derivative and clear it, `gx = x.grad; x.cleargrad()`, before "
                "`gx.backward()`; or use `gv.grad`, which leaves .grad alone.",
            )
        else:
            yield sweep.finding(
                "accumulated",
                last_site,
                f"The .grad of {_listed(names)} is a sum over backward passes from before and "
                "after an update, so each step repeats all the earlier ones.",
                "Clear the gradients before each backward pass: `optimizer.zero_grad()`, or "
                "`w.cleargrad()` for each parameter.",
            )


def uncleared(sweep: Sweep) -> Iterator[Finding]:
    """`leftovers`, for another library's gradients, which carry no history."""
    foreign = sweep.recording.foreign
    assert foreign is not None
    cure = (
        "Clear the gradients before each backward pass: `optimizer.zero_grad()`, or "
        "`w.cleargrad()` for each parameter."
    )
    multiples = {
        node: count
        for node, stored in foreign.stored.items()
        if node in sweep.grads and (count := _multiple(stored, sweep.grads[node])) > 1
    }
    if foreign.uncleared:
        names, site = (
            _listed(map(sweep.name, foreign.uncleared)),
            next(iter(foreign.uncleared.values())),
        )
        what = "is added to after an update, and this code does not clear it in between"
        if site is None:
            what = "has been added to as often as its parameter was updated"
        message = (
            f"The .grad of {names} {what}, so each step probably repeats all the earlier ones."
        )
        yield sweep.finding("accumulated", site, message, cure)
    elif multiples:
        names, count = _listed(map(sweep.name, multiples)), max(multiples.values())
        message = f"The .grad of {names} is {count} times the gradient: each backward() adds to it."
        yield sweep.finding("accumulated", None, message, cure)


def erased(sweep: Sweep) -> Iterator[Finding]:
    foreign = sweep.recording.foreign
    if foreign is not None and foreign.erased:
        yield sweep.finding(
            "erased",
            next(iter(foreign.erased.values())),
            f"The .grad of {_listed(map(sweep.name, foreign.erased))} is cleared between this "
            "backward pass and the optimizer's step, so nothing is learnt.",
            "Use the order `optimizer.zero_grad()`, `loss.backward()`, `optimizer.step()`.",
        )


def _multiple(stored: Any, fresh: Any) -> int:
    """The whole number by which one array is the other, or 0."""
    size = float(np.abs(fresh).max(initial=0))
    ratio = float(np.abs(stored).max(initial=0)) / size if size else 0
    count = round(ratio) if ratio < 1000 and np.shape(stored) == np.shape(fresh) else 0
    return count if count and np.allclose(stored, count * fresh, 0, 1e-5 * count * size) else 0


def rebound(sweep: Sweep) -> Iterator[Finding]:
    # A function's graph starts at the Tensors that it closes over, so look behind those too.
    live = [
        last_node(tensor)
        for node in sweep.recording.parameters
        if (tensor := node.tensor) is not None
    ]
    nodes = ancestry([*sweep.outputs, *sweep.recording.also, *live], tracked_only=False)
    for node in nodes:
        name = f"`{node.label}`"
        if node.label is None or node.site is None or node in sweep.outputs:
            continue
        if _is_untracked_update(node):
            message = f"The update bound {name} to a new Tensor that is not tracked"
            yield sweep.finding("rebound", node, f"{message}, so it gets no gradient.", _IN_PLACE)
            continue
        tracked = [parent for parent in node.parents if parent.tracked]
        if not node.tracked or len(tracked) != 1 or tracked[0].op or tracked[0].is_argument:
            continue
        [leaf] = tracked
        message = f"{name} is a computed value, not the parameter, so its .grad stays None."
        if leaf.label == node.label and (leaf.tensor is None or _is_step(node, leaf)):
            yield sweep.finding("rebound", node, f"After this line {message}", _IN_PLACE)
        elif leaf.label is None and leaf.tensor is None and _is_scaling(node, leaf):
            cure = "Do the arithmetic first: `gv.param(0.01 * values)`."
            yield sweep.finding("rebound", node, message, cure)


def _is_untracked_update(node: Node) -> bool:
    """`w = w - lr * w.grad` under no_grad leaves no graph, so only its source can tell."""
    if node.tracked or node.site is None or not node.site.instruction.startswith("BINARY"):
        return False
    name = re.escape(node.label or "")
    return re.search(rf"\b{name}\s*=\s*{name}\s*[-+].*\b{name}\.grad\b", node.site.text) is not None


def _is_step(node: Node, leaf: Node) -> bool:
    is_stale = any(parent.stale and parent.stale.wrt == leaf.id for parent in node.parents)
    return family(node) == "sum" and is_stale


def _is_scaling(node: Node, leaf: Node) -> bool:
    """`w = gv.randn(3, requires_grad=True) * 0.01`"""
    is_one_line = leaf.site and node.site and leaf.site.line == node.site.line
    return bool(is_one_line) and family(node) == "scaling" and node.tensor is not None


def disconnected(sweep: Sweep, absent: list[Tensor]) -> Iterator[Finding]:
    """`absent` were asked for, but are nowhere in the graph."""
    if absent:
        names = _listed(describe(last_node(tensor), "a parameter") for tensor in absent)
        yield sweep.finding(
            "disconnected",
            last_node(absent[0]).site or sweep.outputs[0],
            f"No gradient reaches {names}: it is not in the graph of the output.",
            "Use it in the forward pass. Look for `.data`, `.item()`, `detach()`, `no_grad()`, "
            "and a name that was bound to a new Tensor.",
        )
    reads = {node: (how, site) for node, how, site in sweep.recording.reads if how != "bool"}
    lost = [x for x in sweep.wrt if x not in sweep.grads]
    for x in lost[:_MOST_LOST]:
        after = depending_on([x], sweep.recording.nodes)
        cut = next((node for node in after if node in reads), None)
        stop = next((n for n in after if not n.tracked and n.value.dtype.kind == "f"), None)
        start = f"No gradient reaches {sweep.name(x)}"
        if cut is not None:
            how, site = reads[cut]
            cure = "Compute with the Tensor itself, not with its plain values."
            yield sweep.finding("disconnected", site, f"{start}: .{how} leaves the graph.", cure)
        elif stop is not None:
            why = "stop_grad or detach" if stop.op is stop_grad_op else "no_grad"
            cure = "Remove that, unless the value is meant to be frozen; then leave it out of wrt."
            yield sweep.finding("disconnected", stop, f"{start}: {why} cuts the way.", cure)
        elif not (x.is_argument and any(not node.tracked for node in after)):  # data in a test
            cure = "Use it in the forward pass, or leave it out of wrt."
            yield sweep.finding("disconnected", x, f"{start}: the output does not use it.", cure)
    if not sweep.seeds and not sweep.wrt and not absent:
        yield sweep.finding(
            "disconnected",
            sweep.outputs[0],
            f"{sweep.name(sweep.outputs[0])} is not tracked, so no gradient can flow from it.",
            "Make the parameters with `gv.param`, compute outside `gv.no_grad()`, and update them "
            "in place, with `w -= ...` and not `w = w - ...`.",
        )
