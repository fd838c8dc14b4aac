"""The subject that is a PyTorch function or module, with its arguments."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import torch

from gradviz.adapters.pytorch.habits import known_of
from gradviz.adapters.pytorch.ops.arrays import TorchTensor, array_of
from gradviz.adapters.pytorch.ops.calls import custom_class, drawing_from
from gradviz.adapters.pytorch.ops.operations import ordinary_modes
from gradviz.adapters.pytorch.places import Names, modules_as_scopes
from gradviz.adapters.pytorch.recorder import Recorder
from gradviz.adapters.pytorch.stand_ins import StandIns
from gradviz.adapters.pytorch.witness import disagreements
from gradviz.base.context import PRIVATE
from gradviz.base.errors import ArgumentError, DataError, warn
from gradviz.base.reach.snapshot import SavedState, one_look, restoring
from gradviz.engine.core.graph import ancestry
from gradviz.engine.core.node import Node
from gradviz.engine.tensor.internal import node_of, value_of
from gradviz.engine.tensor.tensor import borrow
from gradviz.engine.transforms.trees import leaves, named_leaves, rebuild, tree_map
from gradviz.ops.identity import stop_grad_op
from gradviz.ops.op import Array, is_tensor
from gradviz.tracing.subjects.function import FunctionSubject
from gradviz.tracing.subjects.printing import unheard
from gradviz.tracing.subjects.recording import OUTPUT_NAMES, Recording
from gradviz.tracing.subjects.subject import GraphSubject, Point, Subject
from gradviz.tracing.subjects.upstream import with_dout
from gradviz.tracing.trace import unknown_name


def as_arrays(tree: Any) -> Any:
    return tree_map(lambda part: array_of(part) if torch.is_tensor(part) else part, tree)


class TorchSubject(Subject):
    """Runs the function afresh for each point, on stand-ins, and with the same random draws.

    Its variables are the tensors that require a gradient. If none does, they are its float
    arguments.
    """

    def __init__(
        self, function: Callable[..., Any], args: Mapping[str, Any], wrt: list[Any] | None
    ) -> None:
        self.function, self._given, self._keys = function, dict(args), wrt
        self._random_state = torch.get_rng_state()
        self._dout: Any = None
        self._positions: list[Any] = []  # of the outputs, among what the function returns
        self._moved: dict[int, Any] = {}
        self._leaves = dict(pair for key, arg in args.items() for pair in named_leaves(arg, key))
        self._objects = {k: v for k, v in self._leaves.items() if not torch.is_tensor(v)}
        with restoring(function, self._objects) as saved:
            self.names = Names(saved.reach)
        for name, leaf in reversed(self._leaves.items()):
            if torch.is_tensor(leaf) and not isinstance(leaf, torch.nn.Parameter):
                self.names.tensors[id(leaf)] = name
        known = [*self._leaves.values(), *self.names.things.values()]
        self._has_variables = any(torch.is_tensor(t) and t.requires_grad for t in known)
        self._chosen = None if wrt is None else [t for key in wrt for t in self._select(key)]
        if wrt is None and not self._has_variables:
            floats = [name for name, leaf in self._leaves.items() if _is_float(leaf)]
            tensors = [name for name in floats if torch.is_tensor(self._leaves[name])]
            self._chosen = [self._argument(name) for name in tensors or floats] or None

    def _argument(self, name: str) -> TorchTensor:
        leaf = self._leaves[name]
        if type(leaf) in (int, float):  # a number can have no gradient, so it is given as a tensor
            leaf = self._leaves[name] = torch.tensor(leaf, dtype=torch.float64)
            self.names.add(leaf, name)
        return leaf

    def _select(self, key: Any) -> list[TorchTensor]:
        if type(key) is int and -len(self._given) <= key < len(self._given):
            key = list(self._given)[key]
        if isinstance(key, str):
            if key in self._given or key in self._leaves:
                names = dict(named_leaves(self._given[key], key)) if key in self._given else [key]
                return [t for name in names for t in self._select(self._argument(name))]
            if key not in self.names.things:
                raise unknown_name(key, [*self._leaves, *filter(None, self.names.things)])
            key = self.names.things[key]
        if isinstance(key, torch.nn.Module):
            return list(key.parameters())
        if not torch.is_tensor(key):
            raise ArgumentError(
                f"wrt holds {key!r}. Give names, tensors, modules, or positions among the "
                f"{len(self._given)} argument(s), counting from 0."
            )
        if not _is_float(key):
            name = self.names.tensors.get(id(key), "a tensor")
            raise DataError(f"`{name}` is of type {key.dtype}, so it cannot be in wrt.")
        return [key]

    @property
    def arguments(self) -> list[Any]:
        return leaves_as_given(self._given, self._leaves)

    @contextmanager
    def _running(self, mode: StandIns, function: Any = None) -> Iterator[tuple[Any, SavedState]]:
        """What the function returns. Nothing is put back until the block ends."""
        function = self.function if function is None else function
        with (
            restoring(function, self._objects) as saved,
            drawing_from(self._random_state),
            ordinary_modes(),
        ):
            args = tree_map(mode.stand_in, self.arguments)
            with hearing(mode, function):
                returned = function(*args)
            yield returned, saved

    @cached_property
    def _recorded(self) -> tuple[Recording, list[Node], dict[str, TorchTensor]]:
        recorder = Recorder(self.names.copy(), self._moved, set(map(id, self._chosen or ())))
        with PRIVATE, one_look(same_draws=True), self._running(recorder) as (returned, saved):
            outputs = outputs_of(returned, recorder)
            self._positions = list(outputs)
            recorder.name_inputs()
            arguments = [recorder.first_node(tensor) for tensor in self._shown]
            for node in arguments:
                node.is_argument = True
            owner = custom_class(self.function)
            name = "" if owner else getattr(self.function, "__name__", "")
            pairs = variables_of(recorder, list(outputs.values()), self._chosen, self.names)
            recording = Recording(
                list(outputs.values()),
                also=[*arguments, *(node for node, _ in pairs)],
                given=_keys_as_names(returned, outputs),
                reads=recorder.reads,
                output_names=[name, *OUTPUT_NAMES] if name.isidentifier() else OUTPUT_NAMES,
            )
            doubts = disagreements(recorder, recording, returned, pairs)
            recording.notes = [*doubts, *saved.notes()]
            recording.foreign = known_of(pairs, recorder.habits, doubts)
        for doubt in doubts:
            warn(doubt)
        tensors = {recording.names[node]: tensor for node, tensor in pairs}
        tree = returned if len(leaves(returned)) == len(outputs) else None
        return with_dout(recording, self._dout, tree), [node for node, _ in pairs], tensors

    @property
    def _shown(self) -> list[TorchTensor]:
        return [t for t in self._leaves.values() if torch.is_tensor(t) and t.requires_grad]

    def record(self) -> tuple[Recording, list[Node]]:
        return self._recorded[:2]

    def settled(self) -> Subject:
        """Variables that the function makes itself cannot be given other values in a new run."""
        recording, wrt, tensors = self._recorded
        is_outside = all(id(tensor) in self.names.tensors for tensor in tensors.values())
        return self if is_outside or self._chosen else GraphSubject(recording, wrt)

    @cached_property
    def point(self) -> Point:
        _, wrt, tensors = self._recorded
        return {name: np.array(node.value) for name, node in zip(tensors, wrt, strict=True)}

    def _placed(self, values: Mapping[str, Array]) -> tuple[dict[int, Any], set[int], bool]:
        """What a mode needs in order to give the variables these values."""
        tensors = self._recorded[2]
        arrays = {name: value_of(v) if is_tensor(v) else v for name, v in values.items()}
        is_wide = any(
            self.point[k].dtype != np.result_type(v) == np.float64 for k, v in arrays.items()
        )
        moved = self._moved | {id(tensors[name]): array for name, array in arrays.items()}
        return moved, set(map(id, tensors.values())), is_wide

    def __call__(self, values: Mapping[str, Array]) -> list[Array]:
        tensors, (arrays, variables, is_wide) = self._recorded[2], self._placed(values)
        nodes = {id(tensors[name]): node_of(v) for name, v in values.items() if is_tensor(v)}
        if not nodes and None not in self._positions:  # nothing need be recorded
            plain = StandIns(arrays, variables, is_wide)
            with unheard(), self._running(plain) as (returned, _):
                return [array_of(plain.stand_in(leaves(returned)[k])) for k in self._positions]
        recorder = Recorder(self.names.copy(), arrays, variables, is_wide, nodes)
        with unheard(), self._running(recorder) as (returned, _):
            outputs = outputs_of(returned, recorder, self._positions).values()
        return [borrow(node) if nodes else node.value for node in outputs]

    def at(self, values: Mapping[str, Any]) -> "TorchSubject":
        values = as_arrays(dict(values))
        self._checked(values, self.point)
        tensors, moved = self._recorded[2], self._again()
        moved._moved = self._moved | {id(tensors[name]): value for name, value in values.items()}
        return moved

    def with_dout(self, dout: Any) -> "TorchSubject":
        other = self._again()
        other._dout = as_arrays(dout)
        return other

    def _again(self) -> "TorchSubject":
        other = copy(self)
        for cached in ("_recorded", "point"):
            vars(other).pop(cached, None)
        return other

    def with_gradient(self, grad: Any) -> tuple[Subject, Any]:
        """Both become functions of NumPy arrays. The user's `grad` is still given tensors."""
        if self._given and all(type(leaf) in (int, float) for leaf in leaves(self._given)):
            return FunctionSubject(self.function, list(self._given.values()), self._keys), grad
        if grad is True:
            raise ArgumentError("With PyTorch, give grad= a function of its own, or the tensors.")
        names = list(self.point)

        def f(*arrays: Array) -> Any:
            outputs = self(dict(zip(names, arrays, strict=True)))
            return outputs if outputs[1:] else outputs[0]

        def gradient(*arrays: Array) -> Any:
            mode = StandIns(*self._placed(dict(zip(names, arrays, strict=True))))
            with self._running(mode, grad) as (found, _):
                return as_arrays(tree_map(mode.stand_in, found))

        plain = FunctionSubject(f, list(self.point.values()), None, names)
        return plain, gradient if callable(grad) else as_arrays(grad)


def leaves_as_given(given: Mapping[str, Any], found: Mapping[str, Any]) -> list[Any]:
    """The arguments, with the leaves that were found for them. Other objects stay themselves."""
    return [
        rebuild(arg, (found[k] for k, _ in named_leaves(arg, key))) for key, arg in given.items()
    ]


@contextmanager
def hearing(mode: StandIns, subject: Any = None) -> Iterator[None]:
    scopes: Any = nullcontext()
    if isinstance(mode, Recorder):
        scopes = modules_as_scopes(mode.names, subject, lambda: mode.is_busy, mode.name_outputs)
    is_compiling = "torch._dynamo" in sys.modules  # a compiled model is run as it was written
    with (
        scopes,
        mode.habits.hearing_steps(mode.copies) if isinstance(mode, Recorder) else nullcontext(),
        torch.compiler.set_stance("force_eager") if is_compiling else nullcontext(),
        mode.hearing(),
    ):
        yield


def outputs_of(
    returned: Any, recorder: Recorder, positions: Sequence[int | None] | None = None
) -> dict[int | None, Node]:
    """By position among what was returned: the tracked tensors, or else all the float ones.

    A training step returns a number or nothing, and then its output is the loss.
    """
    parts = leaves(returned)
    nodes = {k: recorder.node_of(y) for k, y in enumerate(parts) if torch.is_tensor(y)}
    if positions is not None and None not in positions:
        return {k: nodes[k] for k in positions if k is not None}
    tracked = {k: node for k, node in nodes.items() if node.tracked}
    if recorder.loss is not None and recorder.loss not in tracked.values():
        return {None: recorder.loss}
    floats = {k: node for k, node in nodes.items() if node.value.dtype.kind == "f"}
    if chosen := tracked or floats or nodes:
        return dict(chosen.items())
    for node, how, _ in reversed(recorder.reads):
        if how in ("item", "float") and any(type(y) is float and y == node.value for y in parts):
            return {None: node}
    if returned is None:
        raise DataError("The function returned None. Is a `return` missing?")
    raise DataError(
        f"The function returned a value of type {type(returned).__name__}, and no PyTorch tensor. "
        "Return the loss itself, or a list or dict of tensors."
    )


def variables_of(
    recorder: Recorder,
    outputs: list[Node],
    chosen: list[TorchTensor] | None,
    names: Names,
    with_new: bool = False,
) -> list[tuple[Node, TorchTensor]]:
    """The node and the user's tensor of each variable, with a module's in their own order.

    Leaves that the run made count if there are no others, or `with_new`.
    """
    if chosen is None:
        used = [original for original, _ in recorder.copies.values() if torch.is_tensor(original)]
        order = {key: k for k, key in enumerate(names.tensors)}
        chosen = [t for t in used if t.requires_grad and recorder.inputs[id(t)].tracked]
        roots = [*outputs, *(node for node, _, _ in recorder.reads)]
        present = set(ancestry(roots, tracked_only=False))
        chosen = [t for t in chosen if (n := recorder.inputs[id(t)]) in present or n.is_argument]
        if any(node.tracked for node in outputs):
            frozen = _frozen_models(recorder, present, names)
            chosen = [t for t in chosen if id(t) not in frozen] or chosen
        chosen.sort(key=lambda t: -1 if recorder.inputs[id(t)].is_argument else order.get(id(t), 0))
        if with_new or not chosen:
            chosen += [tensor for node, tensor in recorder.made_here if node in present]
    return list({recorder.first_node(tensor): tensor for tensor in chosen}.items())


def _frozen_models(recorder: Recorder, present: set[Node], names: Names) -> set[int]:
    """The ids of the parameters of models that ran wholly under no_grad, as a teacher does."""
    live = {x for n in present if n.tracked or n.op is stop_grad_op for x in n.parents}
    live.update(node for node, _, _ in recorder.reads)
    frozen: set[int] = set()
    training: set[int] = set()
    for model in names.things.values():
        if isinstance(model, torch.nn.Module):
            ids = set(map(id, model.parameters()))
            (training if any(recorder.inputs.get(k) in live for k in ids) else frozen).update(ids)
    return frozen - training


def _is_float(leaf: Any) -> bool:
    is_tensor = torch.is_tensor(leaf) and (leaf.is_floating_point() or leaf.is_complex())
    return bool(is_tensor) or type(leaf) is float


def _keys_as_names(returned: Any, outputs: Mapping[int | None, Node]) -> dict[Node, str]:
    if not isinstance(returned, dict) or len(returned) != len(leaves(returned)):
        return {}
    keys = list(returned)
    return {node: str(keys[k]) for k, node in outputs.items() if k is not None and node.op}
