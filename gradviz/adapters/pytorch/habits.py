"""What a run did to each parameter's `.grad`, from which a slip with `zero_grad` shows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook

from gradviz.adapters.pytorch.memory import shares_memory
from gradviz.adapters.pytorch.ops.arrays import TorchTensor, array_of
from gradviz.base.sites import Site
from gradviz.engine.core.node import Node
from gradviz.tracing.subjects.recording import Foreign

Copies = Mapping[int, tuple[Any, Any]]  # by the id of a tensor: itself, and its stand-in

_SPELLINGS = {
    "gv.nn.he": "nn.init.kaiming_normal_",
    "gv.nn.glorot": "nn.init.xavier_uniform_",
    "gv.nn.clip_grad_norm_": "nn.utils.clip_grad_norm_",
    "np.maximum(x, 1e-12)": "x.clamp(min=1e-12)",
    "gv.no_grad": "torch.no_grad",
    "gv.param": "requires_grad=True",
    "w.cleargrad()": "w.grad = None",
    "stop_grad or detach": "detach() or .data",
    "the Tensor": "the tensor",
}


@dataclass(eq=False)
class _Parameter:
    tensor: TorchTensor
    node: Node
    had_gradient: bool
    events: str = ""  # b for backward, u for an update, c for clearing
    site: Site | None = None  # of the latest backward


class Habits:
    def __init__(self) -> None:
        self._parameters: dict[int, _Parameter] = {}
        self._by_memory: dict[int, tuple[_Parameter, str]] = {}
        self.erased: dict[Node, Site | None] = {}

    @property
    def saw_backward(self) -> bool:
        return any("b" in each.events for each in self._parameters.values())

    def meet(self, tensor: TorchTensor, node: Node) -> None:
        had_gradient = tensor.is_leaf and tensor.grad is not None
        parameter = self._parameters[id(tensor)] = _Parameter(tensor, node, had_gradient)
        self._by_memory[_address(tensor)] = (parameter, "u")

    def note_gradient(self, tensor: TorchTensor, gradient: TorchTensor) -> None:
        if id(tensor) in self._parameters:
            self._by_memory[_address(gradient)] = (self._parameters[id(tensor)], "c")

    def note_backward(self, reached: set[Node], site: Site | None) -> None:
        for parameter in self._parameters.values():
            if parameter.node in reached:
                parameter.events, parameter.site = parameter.events + "b", site

    def note_cleared(self, tensor: TorchTensor) -> None:
        if id(tensor) in self._parameters:
            self._parameters[id(tensor)].events += "c"

    def note_write(self, tensor: TorchTensor, how: str) -> None:
        parameter, event = self._by_memory.get(_address(tensor), (None, ""))
        if id(tensor) in self._parameters:
            self._parameters[id(tensor)].events += "u"
        elif parameter and (event == "u" or how in ("zero", "fill", "foreach_zero")):
            parameter.events += event

    @contextmanager
    def hearing_steps(self, copies: Copies) -> Iterator[None]:
        """A step that finds no gradient writes nothing, so only the optimizer can tell of it."""
        with register_optimizer_step_pre_hook(partial(self._note_step, copies)):
            yield

    def _note_step(self, copies: Copies, optimizer: Any, args: Any, kwargs: Any) -> None:
        if any(map(callable, (*args[1:], *kwargs.values()))):  # a closure makes its own gradients
            return
        held = (tensor for group in optimizer.param_groups for tensor in group["params"])
        tensors = (copies[id(t)][1] if id(t) in copies else t for t in held)
        known = (self._parameters[id(t)] for t in tensors if id(t) in self._parameters)
        reached = [each for each in known if "b" in each.events]
        if all(re.search("bc+$", each.events) for each in reached):
            with torch._C.DisableTorchFunction():  # this look is no part of the run
                grads = [each.tensor.grad for each in reached]
                if not any(grad is not None and grad.any() for grad in grads):
                    self.erased |= {each.node: each.site for each in reached}

    def never_cleared(self) -> dict[Node, Site | None]:
        """The parameters that are updated by a sum with a gradient from before an earlier update.

        A step that meets a gradient, and never clears it, adds to that of the step before.
        A sum that is cleared unused, as a GAN's discriminator has, does no harm.
        """
        found = {}
        for each in self._parameters.values():
            events = each.events * 3 if each.had_gradient else each.events
            if re.search("bu+b+u", events):
                found[each.node] = each.site
        return found


def known_of(
    variables: Sequence[tuple[Node, TorchTensor]], habits: Habits, doubts: Sequence[str] = ()
) -> Foreign:
    """`variables` are the user's own tensors."""
    held = {node: t for node, t in variables if t.is_leaf and t.grad is not None}
    uncleared = habits.never_cleared()
    if not habits.saw_backward and all(map(_seems_never_cleared, held.values())):
        uncleared = dict.fromkeys(held)
    stored = {node: array_of(tensor.grad) for node, tensor in held.items()}
    return Foreign(_SPELLINGS, doubts, stored, uncleared, habits.erased)


def _seems_never_cleared(tensor: TorchTensor) -> bool:
    """PyTorch counts the writes to a tensor. After n steps without clearing, a gradient has been
    added to n - 1 times, and its parameter written n times, and perhaps once to start it."""
    additions = tensor.grad._version
    return bool(additions >= 2 and tensor._version - additions in (1, 2) and tensor.grad.any())


def _address(tensor: TorchTensor) -> int:
    return int(tensor.untyped_storage().data_ptr()) if shares_memory(tensor, tensor) else id(tensor)
