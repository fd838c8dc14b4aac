"""Train a small CNN on scikit-learn's 8 x 8 handwritten digits, and test it on a held-out fifth."""

import argparse
import time

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import gradviz as gv
from gradviz import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--epochs", type=int, default=20)
parser.add_argument("--seed", type=int, default=0, help="for the first weights and the shuffles")
parser.add_argument("--draw", metavar="FILE", help="save the loss's diagram, as .svg or .png")
args = parser.parse_args()

digits = load_digits()
X, y = digits.images[:, None] / 16, digits.target  # (images, 1 channel, height, width)
X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)


class CNN(nn.Module):
    def __init__(self, rng):
        super().__init__()
        self.conv1 = nn.Conv2d(1, 16, 3, padding=1, rng=rng)
        self.conv2 = nn.Conv2d(16, 32, 3, padding=1, rng=rng)
        self.pool = nn.MaxPool2d(2)
        self.head = nn.Sequential(
            nn.Flatten(), nn.Dropout(0.25, rng=rng), nn.Linear(32 * 4 * 4, 10, rng=rng)
        )

    def forward(self, x):
        h1 = self.conv1(x).relu()
        h2 = self.conv2(h1).relu()
        return self.head(self.pool(h2))


model = CNN(np.random.default_rng(args.seed))
print(model.summary(X[:32]))

start = time.perf_counter()
trainer = nn.Trainer(model, nn.Adam(model.parameters(), lr=0.003), nn.cross_entropy)
trainer.fit(X, y, epochs=args.epochs, validation_split=0.1, seed=args.seed)
print(f"training time: {time.perf_counter() - start:.1f} s")

with gv.no_grad(), gv.test_mode():
    print(f"held-out accuracy: {nn.accuracy(model(X_test), y_test):.1%}")
if args.draw:
    logits = model(X[:32])
    loss = nn.cross_entropy(logits, y[:32])
    loss.backward()
    gv.draw(loss).save(args.draw)
