"""Train an MLP on scikit-learn's 8 x 8 handwritten digits, and test it on a held-out fifth."""

import argparse
import time

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import gradviz as gv
from gradviz import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--epochs", type=int, default=30)
parser.add_argument("--seed", type=int, default=0, help="for the first weights and the shuffles")
parser.add_argument("--plot", metavar="FILE", help="save the history's plot, as .png or .svg")
args = parser.parse_args()

X, y = load_digits(return_X_y=True)
X, X_test, y, y_test = train_test_split(X / 16, y, test_size=0.2, stratify=y, random_state=0)

model = nn.MLP(64, 128, 10, rng=args.seed)
print(model)

start = time.perf_counter()
trainer = nn.Trainer(model, nn.Adam(model.parameters(), lr=0.003), nn.cross_entropy)
history = trainer.fit(X, y, epochs=args.epochs, validation_split=0.1, seed=args.seed)
print(f"training time: {time.perf_counter() - start:.1f} s")

with gv.no_grad(), gv.test_mode():
    print(f"held-out accuracy: {nn.accuracy(model(X_test), y_test):.1%}")
if args.plot:
    history.plot().savefig(args.plot)
