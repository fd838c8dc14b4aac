"""A graph chosen for looking at, with its names. Subjects make one; a Trace is built from one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gradviz.base.errors import ArgumentError
from gradviz.base.sites import Site
from gradviz.engine.core.graph import ancestry
from gradviz.engine.core.node import Node
from gradviz.engine.notes import describe, share_dead_handles
from gradviz.engine.passes.accumulate import owner
from gradviz.engine.passes.checked import ones_like
from gradviz.engine.tensor.internal import node_of
from gradviz.engine.tensor.tensor import Tensor
from gradviz.tracing.model import SourceLine
from gradviz.tracing.subjects.naming import (
    UniqueNames,
    is_same_array,
    repeated_constants,
    source_names,
)
from gradviz.tracing.trace import lookup_table, unknown_name

OUTPUT_NAMES = ("y", "f", "out")


class Foreign(NamedTuple):
    """What an adapter knows that the graph does not show."""

    spellings: Mapping[str, str]  # that library's words for those of ours that cures mention
    doubts: Sequence[str] = ()  # why its own gradients may not be this graph's
    stored: Mapping[Node, Any] = {}  # each .grad
    # Parameters whose .grad was added to after an update, and where, if that was seen.
    uncleared: Mapping[Node, Site | None] = {}
    # Those whose .grad was cleared before the optimizer could use it, and where it was computed.
    erased: Mapping[Node, Site | None] = {}


@dataclass(eq=False)
class Recording:
    outputs: list[Node]
    also: list[Node] = field(default_factory=list)  # shown although no output depends on them
    given: dict[Node, str] = field(default_factory=dict)  # names that the source does not give
    reads: list[tuple[Node, str, Site | None]] = field(default_factory=list)
    output_names: Sequence[str] = ()  # for an unnamed output: the first of these that is free
    plain: Mapping[str, Any] = field(default_factory=dict)  # arrays that the graph holds copies of
    line: SourceLine | None = None  # for a formula: the line of every node
    notes: Sequence[str] = ()  # what a view must say about how this was recorded
    dout: Sequence[Any] | None = None  # the upstream gradient of each output; None for ones
    foreign: Foreign | None = None  # if the code was another library's

    def __post_init__(self) -> None:
        roots = [*self.outputs, *self.also, *(node for node, _, _ in self.reads)]
        nodes = ancestry(roots, tracked_only=False)
        share_dead_handles(nodes)
        names = source_names(nodes, self.given)
        by_shape = defaultdict(list)
        for name, array in list(self.plain.items())[::-1]:
            by_shape[array.shape].append((name, array))
        for node in nodes if by_shape else ():
            if node.op is None and node.handle is None and node not in names:
                alike = by_shape[np.shape(node.value)]
                if found := next((k for k, a in alike if is_same_array(node.value, a)), None):
                    names[node] = found
        if len(self.outputs) == 1 and self.outputs[0] not in names:
            taken = set(names.values())
            names.update((self.outputs[0], n) for n in self.output_names[::-1] if n not in taken)
        self.first_of = repeated_constants(nodes, names)
        self.nodes = [node for node in nodes if node not in self.first_of]
        self.source_names = names
        self.names = UniqueNames(self.nodes, names)

    @cached_property
    def parameters(self) -> list[Node]:
        return [node for node in self.nodes if node.tracked and node.op is None]

    @property
    def seeds(self) -> dict[Node, Any]:
        """Where a backward pass starts: the upstream gradient of each tracked output."""
        seeds: dict[Node, Any] = {}
        for k, root in enumerate(self.outputs):
            if root.tracked:
                seed = ones_like(root).value if self.dout is None else self.dout[k]
                seeds[root] = seeds[root] + seed if root in seeds else seed
        return seeds

    @cached_property
    def _positions(self) -> dict[str, int]:
        return lookup_table(list(self.names.texts))

    def find(self, wrt: Iterable[Any]) -> list[Node]:
        """The nodes for some names, Tensors, or positions among the parameters."""
        found: list[Node] = []
        for key in wrt:
            if isinstance(key, str):
                if key not in self._positions:
                    raise unknown_name(key, list(self.names.values()))
                found.append(self.nodes[self._positions[key]])
            elif isinstance(key, Tensor):
                node = node_of(key)
                versions = [
                    n for n in self.nodes if n is node or (n.op is None and owner(n) is key)
                ]
                if not versions:
                    raise ArgumentError(
                        f"wrt holds {describe(node)}, which is not in this graph. "
                        "Look for a detach(), a no_grad(), or a rebound variable."
                    )
                found += versions
            elif type(key) is int and -len(self.parameters) <= key < len(self.parameters):
                found.append(self.parameters[key])
            else:
                raise ArgumentError(
                    f"wrt holds {key!r}. Give names, Tensors, or positions among the "
                    f"{len(self.parameters)} parameter(s), counting from 0."
                )
        return list(dict.fromkeys(found))
