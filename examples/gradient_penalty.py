"""Train a critic with a gradient penalty, as in WGAN-GP: the loss holds a gradient.

The critic scores one cloud of points above another. The penalty holds its slope near 1, and then
the gap in scores estimates how far apart the clouds are: 3. With --weight 0 both grow unchecked.
"""

import argparse

import numpy as np

import gradviz as gv
from gradviz import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=500)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--weight", type=float, default=50, help="of the penalty")
args = parser.parse_args()

rng = np.random.default_rng(args.seed)
critic = nn.MLP(2, 32, 32, 1, activation="tanh", rng=rng)
optimizer = nn.Adam(critic.parameters(), lr=0.003)


def gap_and_slopes(n):
    real, fake = rng.normal([1.5, 0], 0.5, (n, 2)), rng.normal([-1.5, 0], 0.5, (n, 2))
    gap = critic(real).mean() - critic(fake).mean()
    between = gv.track(fake + rng.random((n, 1)) * (real - fake))
    # create_graph records this backward pass, so that the penalty can be differentiated in turn.
    gradient = gv.grad(critic(between).sum(), between, create_graph=True)
    return gap, gv.sqrt((gradient**2).sum(axis=1) + 1e-12)


for step in range(1, args.steps + 1):
    gap, slopes = gap_and_slopes(128)
    penalty = ((slopes - 1) ** 2).mean()
    loss = args.weight * penalty - gap
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % max(args.steps // 5, 1) == 0:
        print(f"step {step:3}: gap {gap.item():.3f}, penalty {penalty.item():.4f}")

gap, slopes = gap_and_slopes(4000)
print(f"gap on new points: {gap.item():.3f}")
print(f"mean slope: {slopes.mean().item():.3f}")
