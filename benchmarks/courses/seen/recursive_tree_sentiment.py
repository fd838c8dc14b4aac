"""Recursive network over a parse tree, with a sentiment label at every node."""

import numpy as np

import gradviz as gv


class Node:
    def __init__(self, label, word=None, left=None, right=None):
        self.label, self.word = label, word
        self.left, self.right = left, right


def forward_prop(node, L, W, b, U):
    cost = 0.0
    if node.word is not None:
        node.h = L[node.word]
    else:
        cost += forward_prop(node.left, L, W, b, U)
        cost += forward_prop(node.right, L, W, b, U)
        node.kids = np.concatenate([node.left.h, node.right.h])
        node.h = np.tanh(W @ node.kids + b)
    e = np.exp(U @ node.h)
    node.probs = e / e.sum()
    return cost - np.log(node.probs[node.label])


def back_prop(node, from_parent, W, U, grads):
    delta = node.probs.copy()
    delta[node.label] -= 1
    grads["U"] += np.outer(delta, node.h)
    # slip: grads["U"] += np.outer(node.probs, node.h)
    dh = U.T @ delta + from_parent
    # slip: dh = U.T @ delta
    if node.word is not None:
        grads["L"][node.word] += dh
        # slip: grads["L"][node.word] = dh
        return
    da = dh * (1 - node.h**2)
    grads["W"] += np.outer(da, node.kids)
    grads["b"] += da
    down = W.T @ da
    # slip: down = W.T @ dh
    back_prop(node.left, down[: len(dh)], W, U, grads)
    back_prop(node.right, down[len(dh) :], W, U, grads)
    # slip: back_prop(node.right, down[: len(dh)], W, U, grads)


def cost_and_grad(L, W, b, U):
    phrase = Node(0, left=Node(1, word=2), right=Node(0, word=1))
    clause = Node(2, left=Node(1, word=0), right=phrase)
    root = Node(2, left=clause, right=Node(1, word=2))
    cost = forward_prop(root, L, W, b, U)
    grads = {"L": np.zeros_like(L), "W": np.zeros_like(W)}
    grads.update(b=np.zeros_like(b), U=np.zeros_like(U))
    back_prop(root, np.zeros_like(b), W, U, grads)
    return cost, grads


def check():
    rng = np.random.default_rng(9)
    args = [0.5 * rng.normal(size=s) for s in [(3, 4), (4, 8), (4,), (3, 4)]]
    return gv.check(cost_and_grad, *args, grad=True)
