"""Compare gv.nn with PyTorch in float64: each layer, each loss, and 20 steps of each optimizer."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

import gradviz as gv
from gradviz import nn

TOLERANCE = 1e-9
STEPS = 20

IMAGES, SEQUENCE = (3, 2, 7, 6), (5, 3, 4)
# Our class, PyTorch's, the arguments of both, and the input's shape.
LAYERS = [
    ("Linear", "Linear", (4, 3), {}, SEQUENCE),
    ("Linear", "Linear", (4, 3), {"bias": False}, (4,)),
    ("Embedding", "Embedding", (4, 3), {}, (3, 5)),
    ("LayerNorm", "LayerNorm", (4,), {}, SEQUENCE),
    ("LayerNorm", "LayerNorm", ((3, 4),), {"eps": 0.01}, SEQUENCE),
    ("BatchNorm", "BatchNorm1d", (4,), {}, (6, 4)),
    ("BatchNorm", "BatchNorm2d", (2,), {"momentum": 0.3}, IMAGES),
    ("Conv2d", "Conv2d", (2, 3, 3), {}, IMAGES),
    ("Conv2d", "Conv2d", (2, 3, (3, 2)), {"stride": (2, 3), "padding": (1, 2)}, IMAGES),
    ("Conv2d", "Conv2d", (2, 3, 3), {"padding": "same", "dilation": 2}, IMAGES[1:]),
    ("MaxPool2d", "MaxPool2d", (2,), {}, IMAGES),
    ("MaxPool2d", "MaxPool2d", (3,), {"stride": 2, "padding": 1}, IMAGES),
    ("Flatten", "Flatten", (), {}, IMAGES),
    ("RNN", "RNN", (4, 6), {}, SEQUENCE),
    ("RNN", "RNN", (4, 6), {"nonlinearity": "relu", "bias": False}, SEQUENCE),
    ("LSTM", "LSTM", (4, 6), {}, SEQUENCE),
    ("LSTM", "LSTM", (4, 6), {"batch_first": True}, SEQUENCE),
    ("LeakyReLU", "LeakyReLU", (0.2,), {}, SEQUENCE),
    ("Softmax", "Softmax", (1,), {}, SEQUENCE),
    *((name, name, (), {}, SEQUENCE) for name in ("ReLU", "GELU", "Softplus", "Tanh", "Sigmoid")),
]
OPTIMIZERS = [
    ("SGD", {"lr": 0.1}),
    ("SGD", {"lr": 0.1, "momentum": 0.9, "weight_decay": 0.01}),
    ("SGD", {"lr": 0.1, "momentum": 0.9, "nesterov": True}),
    ("Adagrad", {}),
    ("Adagrad", {"lr": 0.1, "weight_decay": 0.01}),
    ("RMSprop", {}),
    ("RMSprop", {"alpha": 0.9, "momentum": 0.5, "weight_decay": 0.01}),
    ("Adam", {}),
    ("Adam", {"lr": 0.05, "betas": (0.8, 0.9), "eps": 1e-4, "weight_decay": 0.01}),
    ("AdamW", {}),
    ("AdamW", {"lr": 0.05, "weight_decay": 0.1}),
]

Pairs = Iterator[tuple[Any, Any]]  # what we computed, and what PyTorch did


def plain(value: Any) -> np.ndarray:
    return value.detach().numpy().copy() if hasattr(value, "detach") else np.asarray(value)


def share_weights(ours: Any, theirs: Any, rng: np.random.Generator) -> None:
    """Random weights, passed through PyTorch's state dict, which tests its keys and layouts."""
    for parameter in theirs.parameters():
        parameter.data = torch.tensor(rng.normal(0, 0.5, tuple(parameter.shape)))
    ours.load_state_dict(theirs.state_dict())


def both_ways(ours: Callable, theirs: Callable, x: np.ndarray, rng: np.random.Generator) -> Pairs:
    """The two values, and the two gradients of the input under one random seed."""
    tracked = x.dtype.kind == "f"
    a, b = gv.Tensor(x, requires_grad=tracked), torch.tensor(x, requires_grad=tracked)
    our_y, their_y = ours(a), theirs(b)
    their_y = their_y[0] if isinstance(their_y, tuple) else their_y  # an RNN adds its state
    yield our_y, their_y
    seed = rng.normal(size=our_y.shape)
    our_y.backward(seed)
    their_y.backward(torch.tensor(seed))
    if tracked:
        yield a.grad, b.grad


def layer_pairs(name: str, torch_name: str, args: tuple, options: dict, shape: tuple) -> Pairs:
    rng = np.random.default_rng(0)
    ours = getattr(nn, name)(*args, **options)
    theirs = getattr(torch.nn, torch_name)(*args, **options).double()
    share_weights(ours, theirs, rng)
    for training in (True, True, False):
        ours.train(training).reset_state()
        theirs.train(training)
        x = rng.integers(args[0], size=shape) if name == "Embedding" else rng.normal(size=shape)
        yield from both_ways(ours, theirs, x, rng)
        for p, q in zip(ours.parameters(), theirs.parameters(), strict=True):
            yield p.grad, q.grad
        yield from zip(ours.state_dict().values(), theirs.state_dict().values(), strict=True)


def dropout_pairs() -> Pairs:
    """The two draw differently, so ours is given the mask that PyTorch drew."""
    rng, theirs = np.random.default_rng(0), partial(torch.nn.functional.dropout, p=0.3)
    torch.manual_seed(0)
    kept = plain(theirs(torch.ones(SEQUENCE, dtype=torch.float64))) > 0

    class Mask(np.random.Generator):
        def random(self, *args: Any, **options: Any) -> Any:
            return kept * 0.9

    torch.manual_seed(0)
    ours = nn.Dropout(0.3, rng=Mask(np.random.PCG64(0)))
    yield from both_ways(ours, theirs, rng.normal(size=SEQUENCE), rng)


def loss_pairs(name: str, shape: tuple, target: np.ndarray) -> Pairs:
    rng = np.random.default_rng(0)
    for reduction in ("mean", "sum", "none"):
        ours = partial(getattr(nn, name), target=target, reduction=reduction)
        function = getattr(torch.nn.functional, name)
        theirs = partial(function, target=torch.tensor(target), reduction=reduction)
        for scale in (1, 1 if name == "mse_loss" else 1000):
            yield from both_ways(ours, theirs, rng.normal(0, scale, shape), rng)


def optimizer_pairs(name: str, options: dict, max_norm: float | None = None) -> Pairs:
    rng = np.random.default_rng(0)
    ours = nn.MLP(4, 8, 3, activation="tanh")
    theirs = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.Tanh(), torch.nn.Linear(8, 3))
    share_weights(ours, theirs, rng)
    sides = [
        (ours, nn, gv.Tensor, nn.cross_entropy, nn.clip_grad_norm_),
        (
            theirs,
            torch.optim,
            torch.tensor,
            torch.nn.functional.cross_entropy,
            torch.nn.utils.clip_grad_norm_,
        ),
    ]
    optimizers = [getattr(home, name)(model.parameters(), **options) for model, home, *_ in sides]
    for _ in range(STEPS):
        X, y = rng.normal(size=(16, 4)), rng.integers(3, size=16)
        for optimizer, (model, _, tensor, loss, clip) in zip(optimizers, sides, strict=True):
            optimizer.zero_grad()
            loss(model(tensor(X)), tensor(y)).backward()
            if max_norm is not None:
                clip(model.parameters(), max_norm)
            optimizer.step()
        yield from zip(ours.parameters(), theirs.parameters(), strict=True)


def call(name: str, args: tuple, options: dict) -> str:
    listed = [*map(repr, args), *(f"{key}={value!r}" for key, value in options.items())]
    return f"`{name}({', '.join(listed)})`"


def cases() -> Iterator[tuple[str, Pairs]]:
    for name, torch_name, args, options, shape in LAYERS:
        pairs = layer_pairs(name, torch_name, args, options, shape)
        yield f"{call(name, args, options)} on {shape}", pairs
    yield "`Dropout(0.3)`, with PyTorch's mask", dropout_pairs()
    rng = np.random.default_rng(1)
    for name, what, shape, target in [
        ("mse_loss", "numbers", (6, 2), rng.normal(size=(6, 2))),
        ("cross_entropy", "labels", (6, 4), rng.integers(4, size=6)),
        ("cross_entropy", "labels for each place", (6, 4, 3), rng.integers(4, size=(6, 3))),
        ("cross_entropy", "probabilities", (6, 4), rng.dirichlet(np.ones(4), 6)),
        ("binary_cross_entropy_with_logits", "probabilities", (5,), np.linspace(0, 1, 5)),
    ]:
        yield f"`{name}` against {what}", loss_pairs(name, shape, target)
    for name, options in OPTIMIZERS:
        yield f"{STEPS} steps of {call(name, (), options)}", optimizer_pairs(name, options)
    yield f"{STEPS} steps with `clip_grad_norm_`", optimizer_pairs("SGD", {"lr": 0.5}, 0.3)


def largest_difference(pairs: Pairs) -> float:
    arrays = ((plain(ours), plain(theirs)) for ours, theirs in pairs)
    return float(np.max([np.abs(a - b).max() if a.shape == b.shape else np.inf for a, b in arrays]))


def main() -> None:
    print(f"## gv.nn against PyTorch {torch.__version__}\n")
    print("The largest absolute difference in any value, gradient, running average or weight.\n")
    print(f"| Case | Difference | Within {TOLERANCE:g} |\n|---|---:|---|")
    failed = []
    for name, pairs in cases():
        difference = largest_difference(pairs)
        is_close = difference <= TOLERANCE  # false for NaN
        print(f"| {name} | {difference:.1e} | {'yes' if is_close else '**no**'} |")
        failed += [] if is_close else [name]
    if failed:
        raise SystemExit(f"These differ from PyTorch: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
