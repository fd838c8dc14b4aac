"""LSTM that predicts runoff from rainfall, with separate gates and column vectors."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def dsigmoid(y):
    return y * (1 - y)


def step(p, x, h_old, c_old):
    z = np.vstack((h_old, x))
    f = sigmoid(p["Wf"] @ z + p["bf"])
    i = sigmoid(p["Wi"] @ z)
    o = sigmoid(p["Wo"] @ z)
    g = np.tanh(p["Wg"] @ z)
    c = f * c_old + i * g
    return o * np.tanh(c), c, (z, f, i, o, g, c, c_old)


def step_back(p, d, dh, dc_next, memo):
    z, f, i, o, g, c, c_old = memo
    dc = dc_next + dh * o * (1 - np.tanh(c) ** 2)
    # slip: dc = dc_next + dh * o * (1 - c**2)
    df = dc * c_old * dsigmoid(f)
    # slip: df = dc * c * dsigmoid(f)
    di = dc * g * dsigmoid(i)
    do = dh * np.tanh(c) * dsigmoid(o)
    dg = dc * i * (1 - g**2)
    # slip: dg = dc * i * dsigmoid(g)
    dz = np.zeros_like(z)
    for name, delta in (("Wf", df), ("Wi", di), ("Wo", do), ("Wg", dg)):
        d[name] += delta @ z.T
        dz += p[name].T @ delta
    d["bf"] += df.sum(axis=1, keepdims=True)
    # slip: d["bf"] = df.sum(axis=1, keepdims=True)
    return dz[: len(dh)], dc * f
    # slip: return dz[-len(dh) :], dc * f


def run(p, rain, flow):
    h = np.zeros((3, rain.shape[2]))
    c = np.zeros_like(h)
    tape, loss = [], 0.0
    for x, y in zip(rain, flow, strict=True):
        h, c, memo = step(p, x, h, c)
        err = p["Wy"] @ h - y
        loss += 0.5 * np.sum(err**2)
        tape.append((h, err, memo))
    d = {k: np.zeros_like(v) for k, v in p.items()}
    dh, dc = np.zeros_like(h), np.zeros_like(c)
    for h, err, memo in reversed(tape):
        d["Wy"] += err @ h.T
        dh, dc = step_back(p, d, dh + p["Wy"].T @ err, dc, memo)
    return loss, d


def check():
    rng = np.random.default_rng(8)
    p = {k: 0.5 * rng.normal(size=(3, 5)) for k in ("Wf", "Wi", "Wo", "Wg")}
    p["bf"], p["Wy"] = rng.normal(size=(3, 1)), rng.normal(size=(1, 3))
    rain, flow = rng.normal(size=(4, 2, 2)), rng.normal(size=(4, 1, 2))
    return gv.check(lambda p: run(p, rain, flow), p, grad=True)
