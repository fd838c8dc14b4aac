"""What is paid once: the first call of a plan, and the import."""

import statistics
import subprocess
import sys

from benchmarks.engines import compiled, jax_jit
from benchmarks.measure import cpu_seconds, print_table, ratio, verdict
from benchmarks.workloads import WORKLOADS

ROUNDS = 7
_IMPORT = "import time; t = time.process_time(); import {}; print(time.process_time() - t)"


def first_calls() -> None:
    import jax

    rows = []
    for key, work in WORKLOADS.items():
        ours, theirs = [], []
        for _ in range(ROUNDS + 1):
            ours.append(cpu_seconds(compiled(work)))
            jax.clear_caches()
            theirs.append(cpu_seconds(jax_jit(work)))
        del ours[0], theirs[0]  # the first round loads modules and starts XLA
        gain = ratio(theirs, ours)
        figures = [_milliseconds(ours), _milliseconds(theirs), f"{gain:.1f}"]
        rows.append([key, *figures, "5", verdict(gain >= 5)])
    print(f"Milliseconds for the first call, which compiles, median of {ROUNDS} rounds:\n")
    print_table(["Work", "compiled", "jax.jit", "Times quicker", "At least", "Target"], rows)


def imports() -> None:
    times: dict[str, list[float]] = {"numpy": [], "gradviz": []}
    for _ in range(ROUNDS):
        for module, found in times.items():
            command = [sys.executable, "-c", _IMPORT.format(module)]
            found.append(float(subprocess.run(command, capture_output=True, check=True).stdout))
    print(f"Milliseconds to import in a new process, median of {ROUNDS} rounds:\n")
    row = [*map(_milliseconds, times.values()), f"{ratio(times['gradviz'], times['numpy']):.2f}"]
    print_table(["`import numpy`", "`import gradviz`, NumPy included", "Ratio"], [row])


def _milliseconds(seconds: list[float]) -> str:
    return f"{statistics.median(seconds) * 1e3:.1f}"


def main() -> None:
    first_calls()
    print()
    imports()
