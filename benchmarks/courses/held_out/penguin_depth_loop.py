"""A softplus network of any depth, kept in a parameter dictionary."""

import numpy as np

import gradviz as gv

rng = np.random.default_rng(4)
features = rng.normal(size=(5, 3))
mass = rng.normal(size=(5, 2))
DEPTH = 3


def softplus(u):
    return np.log(1 + np.exp(u))


def softplus_prime(u):
    return 1 / (1 + np.exp(-u))
    # slip: return 1 / (1 + np.exp(u))


def run(p):
    pre, post = {}, {0: features}
    for k in range(1, DEPTH + 1):
        pre[k] = post[k - 1] @ p[f"W{k}"] + p[f"b{k}"]
        post[k] = softplus(pre[k]) if k < DEPTH else pre[k]
    mse = np.mean((post[DEPTH] - mass) ** 2)

    g = {}
    delta = 2 * (post[DEPTH] - mass) / mass.size
    # slip: delta = 2 * (post[DEPTH] - mass) / len(mass)
    for k in range(DEPTH, 0, -1):
        g[f"W{k}"] = post[k - 1].T @ delta
        g[f"b{k}"] = delta.sum(0)
        # slip: g[f"b{k}"] = delta[0]
        if k > 1:
            back = delta @ p[f"W{k}"].T
            delta = back * softplus_prime(pre[k - 1])
            # slip: delta = back * softplus_prime(post[k - 1])
            # slip: delta = softplus_prime(back)
    return mse, g


def objective(W1, b1, W2, b2, W3, b3):
    return run({"W1": W1, "b1": b1, "W2": W2, "b2": b2, "W3": W3, "b3": b3})


def check():
    r = np.random.default_rng(5)
    shapes = [(3, 4), (4,), (4, 4), (4,), (4, 2), (2,)]
    return gv.check(objective, *[0.7 * r.normal(size=s) for s in shapes], grad=True)
