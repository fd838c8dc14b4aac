"""`gv.diagnose`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gradviz.base.context import Mode
from gradviz.diagnosis import depth, parameters, units, values
from gradviz.diagnosis.findings import Finding, Findings
from gradviz.diagnosis.networks import Network
from gradviz.diagnosis.sweep import Sweep
from gradviz.diagnosis.symmetry import symmetry
from gradviz.engine.passes.accumulate import owner
from gradviz.engine.tensor.tensor import Tensor
from gradviz.engine.transforms.trees import leaves
from gradviz.tracing.api import resolve
from gradviz.tracing.subjects.subject import Subject


def diagnose(
    subject: Any,
    /,
    *args: Any,
    at: Mapping[str, Any] | None = None,
    wrt: Any = None,
    order: int = 1,
    dout: Any = None,
) -> Findings:
    """What is wrong with a graph: a list of findings, empty for a healthy one.

    Each has a `.kind`, a `.message`, a source `.line` and a `.cure`. The subject is what `gv.trace`
    takes. Give `wrt=model.parameters()` to learn of parameters that the graph never uses.

    >>> w = gv.param([[1.0], [2.0]])
    >>> loss = ((w - np.array([1.0, 2.0])) ** 2).mean()
    >>> [finding.kind for finding in gv.diagnose(loss)]
    ['broadcast']
    """
    if np.iterable(wrt) and not (isinstance(wrt, (str, dict)) or hasattr(wrt, "shape")):
        wrt = list(wrt)
    resolved, absent = _resolve(subject, args, at, wrt)
    resolved = resolve(resolved, dout=dout)
    given = [leaf for leaf in leaves([list(args), dict(at or {}), wrt]) if isinstance(leaf, Tensor)]
    higher = None if type(order) is int and order == 1 else resolved.trace(order=order)
    recording, variables = resolved.record()
    with Mode(listeners=(), differentiating=False), np.errstate(all="ignore"):
        sweep = Sweep(recording, variables)
        spoiled = list(values.not_finite(sweep))
        if higher is not None and not spoiled:
            spoiled = list(values.not_finite(Sweep(*resolve(higher).record())))
        found = [
            *spoiled,
            *values.broadcasts(sweep),
            *parameters.leftovers(sweep, given),
            *(parameters.uncleared if recording.foreign else parameters.rebound)(sweep),
            *parameters.erased(sweep),
            *parameters.disconnected(sweep, absent),
        ]
        if not spoiled:  # sizes mean nothing beside a NaN
            network = Network(sweep)
            # Weights of 0 also close every ReLU, and then those cures would mislead.
            looks = (units.dead_relus, units.saturation, units.clipping, depth.depth)
            found += list(symmetry(sweep, network)) or [
                finding for look in looks for finding in look(sweep, network)
            ]
    return Findings(_once_for_each_line(found))


def _resolve(subject: Any, args: Sequence[Any], at: Any, wrt: Any) -> tuple[Subject, list[Tensor]]:
    """The subject, and the Tensors of `wrt` that it lacks: to any other view they are an error."""
    keys = [] if wrt is None else leaves(wrt)
    if not any(isinstance(key, Tensor) for key in keys):
        return resolve(subject, args, at, wrt), []
    whole = resolve(subject, args, at)
    nodes = whole.record()[0].nodes
    present = {id(leaf) for leaf in leaves([list(args), dict(at or {})])}
    present |= {id(t) for node in nodes for t in (owner(node), node.tensor) if t is not None}
    is_here = [not isinstance(key, Tensor) or id(key) in present for key in keys]
    here = [key for key, found in zip(keys, is_here, strict=True) if found]
    absent = [key for key, found in zip(keys, is_here, strict=True) if not found]
    return resolve(subject, args, at, here) if here else whole, absent


def _once_for_each_line(findings: list[Finding]) -> list[Finding]:
    """A line in a loop has its fault at every turn; the first will do."""
    first: dict[Any, Finding] = {}
    for finding in findings:
        is_by_name = finding.kind in ("disconnected", "accumulated", "mixed-orders", "rebound")
        first.setdefault((finding.kind, finding.line, is_by_name and finding.message), finding)
    return list(first.values())
