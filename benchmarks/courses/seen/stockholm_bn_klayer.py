"""Network with batch norm and examples in columns, in matrix-calculus style."""

import numpy as np

import gradviz as gv

EPS = 1e-8


def batch_normalize(S):
    mu = S.mean(axis=1, keepdims=True)
    v = S.var(axis=1, keepdims=True)
    return (S - mu) / np.sqrt(v + EPS), mu, v


def batch_norm_back_pass(G, S, mu, v):
    n = S.shape[1]
    G1 = G * (v + EPS) ** -0.5
    G2 = G * (v + EPS) ** -1.5
    # slip: G2 = G * (v + EPS) ** -1
    D = S - mu
    c = (G2 * D).sum(axis=1, keepdims=True)
    # slip: c = (G2 * S).sum(axis=1, keepdims=True)
    return G1 - G1.sum(axis=1, keepdims=True) / n - D * c / n


def evaluate(net, X):
    Xs, memo = [X], []
    for k in (1, 2):
        S = net[f"W{k}"] @ Xs[-1]
        S_hat, mu, v = batch_normalize(S)
        memo.append((S, S_hat, mu, v))
        Xs.append(np.maximum(0, net[f"gamma{k}"] * S_hat + net[f"beta{k}"]))
    E = np.exp(net["W3"] @ Xs[-1])
    return E / E.sum(axis=0), Xs, memo


def compute_cost(net, X, Y, lam):
    P = evaluate(net, X)[0]
    penalty = sum(np.sum(net[f"W{k}"] ** 2) for k in (1, 2, 3))
    return -np.sum(Y * np.log(P)) / X.shape[1] + lam * penalty


def compute_gradients(net, X, Y, lam):
    n = X.shape[1]
    P, Xs, memo = evaluate(net, X)
    G = -(Y - P)
    grads = {"W3": G @ Xs[2].T / n + 2 * lam * net["W3"]}
    for k in (2, 1):
        S, S_hat, mu, v = memo[k - 1]
        G = (net[f"W{k + 1}"].T @ G) * (Xs[k] > 0)
        # slip: G = (net[f"W{k + 1}"].T @ G) * (S > 0)
        grads[f"gamma{k}"] = (G * S_hat).mean(axis=1, keepdims=True)
        grads[f"beta{k}"] = G.mean(axis=1, keepdims=True)
        G = batch_norm_back_pass(G * net[f"gamma{k}"], S, mu, v)
        # slip: G = batch_norm_back_pass(G * net[f"gamma{k}"], S_hat, mu, v)
        grads[f"W{k}"] = G @ Xs[k - 1].T / n + 2 * lam * net[f"W{k}"]
        # slip: grads[f"W{k}"] = (G @ Xs[k - 1].T + 2 * lam * net[f"W{k}"]) / n
    return grads


def check():
    rng = np.random.default_rng(26)
    net = {f"W{k}": 0.6 * rng.normal(size=s) for k, s in enumerate([(5, 4), (4, 5), (3, 4)], 1)}
    for k, width in ((1, 5), (2, 4)):
        net[f"gamma{k}"] = rng.uniform(0.5, 1.5, (width, 1))
        net[f"beta{k}"] = 0.3 * rng.normal(size=(width, 1))
    X, Y = rng.normal(size=(4, 7)), np.eye(3)[:, rng.integers(3, size=7)]
    return gv.check(compute_cost, net, X, Y, 0.01, grad=compute_gradients)
