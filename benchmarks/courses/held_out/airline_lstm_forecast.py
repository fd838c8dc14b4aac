"""An LSTM that predicts the next value of a series, with a squared loss."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def run(W, b, v, series):
    H = len(v)
    h, c = np.zeros(H), np.zeros(H)
    loss, steps = 0.0, []
    for t in range(len(series) - 1):
        z = np.concatenate([series[t : t + 1], h])
        a = W @ z + b
        i, f, o = sigmoid(a[:H]), sigmoid(a[H : 2 * H]), sigmoid(a[2 * H : 3 * H])
        g = np.tanh(a[3 * H :])
        c_old = c
        c = f * c_old + i * g
        h = o * np.tanh(c)
        err = v @ h - series[t + 1]
        loss += 0.5 * err**2
        steps.append((z, i, f, o, g, c_old, c, h, err))
    return loss, steps


def bptt(W, b, v, cache):
    gW, gb, gv_out = np.zeros_like(W), np.zeros_like(b), np.zeros_like(v)
    gh_next, gc_next = np.zeros_like(v), np.zeros_like(v)
    for z, i, f, o, g, c_old, c, h, err in cache[::-1]:
        gv_out += err * h
        gh = err * v + gh_next
        gc = gh * o * (1 - np.tanh(c) ** 2) + gc_next
        # slip: gc = gh * o * (1 - c**2) + gc_next
        gi = gc * g * i * (1 - i)
        gf = gc * c_old * f * (1 - f)
        go = gh * np.tanh(c) * o * (1 - o)
        # slip: go = gc * np.tanh(c) * o * (1 - o)
        gg = gc * i * (1 - g**2)
        # slip: gg = gc * i * g * (1 - g)
        ga = np.concatenate([gi, gf, go, gg])
        # slip: ga = np.concatenate([gi, gf, gg, go])
        gW += np.outer(ga, z)
        gb += ga
        gh_next = (W.T @ ga)[1:]
        gc_next = gc * f
        # slip: gc_next += gc * f
    return {"W": gW, "b": gb, "v": gv_out}


def check():
    rng = np.random.default_rng(17)
    return gv.check(
        run,
        0.6 * rng.normal(size=(12, 4)),
        0.2 * rng.normal(size=12),
        rng.normal(size=3),
        rng.normal(size=6),
        grad=bptt,
    )
