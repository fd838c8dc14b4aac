"""A gated recurrent forecaster of electric load, one vector at a time."""

import numpy as np

import gradviz as gv

series = np.random.default_rng(50).normal(size=(5, 2))
load = np.array([0.3, -0.5, 0.8, 0.1, -0.2])


def logistic(a):
    return 1 / (1 + np.exp(-a))


def run(Wz, Wr, Wh, v):
    h, tape, cost = np.zeros(3), [], 0.0
    for x, target in zip(series, load, strict=True):
        hx = np.concatenate([h, x])
        z, r = logistic(Wz @ hx), logistic(Wr @ hx)
        rhx = np.concatenate([r * h, x])
        cand = np.tanh(Wh @ rhx)
        h_new = z * h + (1 - z) * cand
        err = v @ h_new - target
        cost += 0.5 * err**2
        tape.append((h, hx, rhx, z, r, cand, h_new, err))
        h = h_new
    return cost, tape


def bptt(Wz, Wr, Wh, v, cache):
    dWz, dWr, dWh, dv = (np.zeros_like(p) for p in (Wz, Wr, Wh, v))
    dh = np.zeros(3)
    for h, hx, rhx, z, r, cand, h_new, err in reversed(cache):
        dv += err * h_new
        # slip: dv += err * h
        dh = dh + err * v
        # slip: dh = err * v
        dcand = dh * (1 - z) * (1 - cand**2)
        dz = dh * (h - cand) * z * (1 - z)
        # slip: dz = dh * (cand - h) * z * (1 - z)
        drh = (Wh.T @ dcand)[:3]
        dr = drh * h * r * (1 - r)
        dWz += np.outer(dz, hx)
        dWr += np.outer(dr, hx)
        dWh += np.outer(dcand, rhx)
        # slip: dWh += np.outer(dcand, hx)
        dh = dh * z + drh * r + (Wz.T @ dz + Wr.T @ dr)[:3]
        # slip: dh = dh * z + drh * r + (Wz.T @ dz)[:3]
    return dWz, dWr, dWh, dv


def check():
    rng = np.random.default_rng(51)
    Wz, Wr, Wh = 0.7 * rng.normal(size=(3, 3, 5))
    return gv.check(run, Wz, Wr, Wh, rng.normal(size=3), grad=bptt)
