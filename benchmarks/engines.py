"""Each engine, set up as its own manual would: a call gives the value and the gradients.

Parameters and data are converted to the engine's own type once, outside the timed call.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

import gradviz as gv
from benchmarks.workloads import Workload

Run = Callable[[], tuple[Any, list[Any]]]


def eager(work: Workload) -> Run:
    f, params = work.loss(gv), [gv.param(p) for p in work.params]
    data = [gv.Tensor(d) for d in work.data]

    def run() -> tuple[Any, list[Any]]:
        for p in params:
            p.grad = None
        loss = f(params, *data)
        loss.backward()
        return loss, [p.grad for p in params]

    return run


def compiled(work: Workload) -> Run:
    plan, args = gv.compile(work.loss(gv)), (work.params, *work.data)
    return lambda: plan(*args)


def micrograd(work: Workload) -> Run | None:
    from micrograd.engine import Value

    if work.data:  # it has scalars only
        return None
    f, params = work.loss(None), [Value(p) for p in work.params]

    def run() -> tuple[Any, list[Any]]:
        for p in params:
            p.grad = 0
        loss = f(params)
        loss.backward()
        return loss.data, [p.grad for p in params]

    return run


def pytorch(work: Workload) -> Run:
    import torch

    torch.set_num_threads(1)
    f, data = work.loss(torch), [torch.tensor(d) for d in work.data]
    params = [torch.tensor(p, dtype=torch.float64, requires_grad=True) for p in work.params]

    def run() -> tuple[Any, list[Any]]:
        for p in params:
            p.grad = None
        loss = f(params, *data)
        loss.backward()
        return loss, [p.grad for p in params]

    return run


def autograd(work: Workload) -> Run:
    import autograd.numpy as anp
    from autograd import value_and_grad

    both, args = value_and_grad(work.loss(anp)), (work.params, *work.data)
    return lambda: both(*args)


def mygrad(work: Workload) -> Run:
    import mygrad as mg

    f, params = work.loss(mg), [mg.tensor(p) for p in work.params]
    data = [mg.tensor(d, constant=True) for d in work.data]

    def run() -> tuple[Any, list[Any]]:
        loss = f(params, *data)
        loss.backward()
        return loss, [p.grad for p in params]

    return run


def jax_jit(work: Workload) -> Run:
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    both = jax.jit(jax.value_and_grad(work.loss(jax.numpy)))
    args = jax.device_put((work.params, *work.data))

    def run() -> tuple[Any, list[Any]]:
        value, grads = both(*args)
        return value.block_until_ready(), grads

    return run


def by_hand(work: Workload) -> Run:
    args = (work.params, *work.data)
    return lambda: work.by_hand(*args)


def as_numpy(value: Any) -> np.ndarray[Any, Any]:
    """Any engine's result as an array."""
    if hasattr(value, "detach"):
        return np.asarray(value.detach().numpy())
    return np.asarray(value)


ENGINES: dict[str, Callable[[Workload], Run | None]] = {
    "eager": eager,
    "compiled": compiled,
    "micrograd": micrograd,
    "PyTorch": pytorch,
    "autograd": autograd,
    "MyGrad": mygrad,
    "jax.jit": jax_jit,
    "by-hand": by_hand,
}
