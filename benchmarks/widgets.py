"""The kernel's time for one update of `gv.explore`, on a graph of 50 operations."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np

import gradviz as gv


def fifty(*inputs: Any) -> Any:
    h = inputs[0]
    for k in range(10):
        h = np.tanh(h * inputs[k % len(inputs)] + 0.1 * k) * 1.5 - inputs[-1]
    return h


def milliseconds(update: Callable[[int], None]) -> float:
    seconds = []
    for turn in range(30):
        start = time.perf_counter()
        update(turn)
        seconds.append(time.perf_counter() - start)
    return 1000 * median(seconds)


def row(count: int, depth: Any) -> str:
    explorer = gv.explore(fifty, *np.linspace(0.5, 1, count), depth=depth, rate=0.01)
    sliders = list(explorer.sliders.values())

    def slide(turn: int, which: int = 0) -> None:
        sliders[which].value = 0.02 * turn

    updates = [slide, lambda turn: slide(turn + 1, turn % count), lambda turn: explorer.descend()]
    cells = " | ".join(f"{milliseconds(update):.0f}" for update in updates)
    return f"| {count} | {'unfolded' if depth else 'as it folds'} | {cells} |"


def main() -> None:
    print("| Inputs | Graph | One slider (ms) | Sliders in turn (ms) | A descent step (ms) |")
    print("|--:|---|--:|--:|--:|")
    for count in (1, 2, 3):
        for depth in (None, "all"):
            print(row(count, depth))


if __name__ == "__main__":
    main()
