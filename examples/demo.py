"""Differentiate, draw and check a formula, then train a small network. Pictures go to a folder."""

import sys
from pathlib import Path

import gradviz as gv

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "out")
folder.mkdir(parents=True, exist_ok=True)

x1, x2 = gv.param(2.0), gv.param(5.0)
y = gv.log(x1) + x1 * x2 - gv.sin(x2)
y.backward()
gv.draw(y).save(folder / "graph.svg")
gv.explain(y).save(folder / "steps.html")
print(gv.table(y), gv.check(y), sep="\n\n", end="\n\n")
X, labels = gv.nn.spiral(rng=0)
model = gv.nn.MLP(2, 32, 32, 3, rng=0)
trainer = gv.nn.Trainer(model, gv.nn.Adam(model.parameters(), lr=0.01), gv.nn.cross_entropy)
history = trainer.fit(X, labels, epochs=40)

X_new, labels_new = gv.nn.spiral(rng=1)
print(f"Accuracy on fresh spiral points: {gv.nn.accuracy(model(X_new), labels_new):.1%}")

logits = model(X)
loss = gv.nn.cross_entropy(logits, labels)
gv.draw(loss, grads="fresh").save(folder / "network.svg")
history.plot().savefig(folder / "history.png")
gv.nn.plot_decision_boundary(model, X, labels).savefig(folder / "boundary.png")

print(f"""
Pictures are in {folder.resolve()}
  graph.svg     the formula's graph, with values and gradients
  steps.html    backpropagation through it, step by step: open it in a browser
  network.svg   the network's graph, folded by layer
  history.png   the loss and each layer's gradient over time
  boundary.png  what the network learned""")
