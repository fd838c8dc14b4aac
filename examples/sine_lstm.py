"""Teach an LSTM the next value of an endless sine wave, by truncated backpropagation.

The state carries on from one stretch of the wave to the next, but `unchain_backward` cuts its
graph, so memory stays flat. With --keep-graph, memory and the time for an update grow and grow.
"""

import argparse
import gc
import tracemalloc

import numpy as np

import gradviz as gv
from gradviz import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--updates", type=int, default=150)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--keep-graph", action="store_true", help="leave out unchain_backward")
args = parser.parse_args()

STRETCH, STEP = 20, 0.2  # steps between updates; radians in a step
rng = np.random.default_rng(args.seed)
model = nn.Sequential(nn.LSTM(1, 16, rng=rng), nn.Linear(16, 1, rng=rng))
optimizer = nn.Adam(model.parameters(), lr=0.02)


def wave(phases, start, steps):
    """One wave for each phase, in the shape (time, batch, 1)."""
    return np.sin(STEP * np.arange(start, start + steps)[:, None, None] + phases[:, None])


phases = rng.uniform(0, 2 * np.pi, 16)
tracemalloc.start()
for update in range(1, args.updates + 1):
    values = wave(phases, update * STRETCH, STRETCH + 1)
    loss = nn.mse_loss(model(values[:-1]), values[1:])
    optimizer.zero_grad()
    loss.backward()
    if not args.keep_graph:
        loss.unchain_backward()
    optimizer.step()
    if update % max(args.updates // 5, 1) == 0:
        gc.collect()  # empties Python's stock of spare objects, which would be counted
        megabytes = tracemalloc.get_traced_memory()[0] / 1e6
        print(f"update {update:3}: loss {loss.item():.6f}, memory {megabytes:.2f} MB")
tracemalloc.stop()

# New waves. One value does not say whether a wave is rising, so the first stretch is a warm-up.
values = wave(rng.uniform(0, 2 * np.pi, 16), 0, 200)
model.reset_state()
with gv.no_grad():
    error = nn.mse_loss(model(values[:-1])[STRETCH:], values[1 + STRETCH :])
print(f"error on new waves: {error.item():.6f}")
print(f"error of repeating the last value: {np.mean(np.diff(values, axis=0) ** 2):.6f}")
