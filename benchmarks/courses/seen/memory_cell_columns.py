"""An LSTM with one matrix for each gate, on column vectors, that predicts a number at every step."""

import numpy as np

import gradviz as gv

rng = np.random.default_rng(16)
HIDDEN, INPUTS, STEPS = 4, 3, 5
series = rng.normal(size=(STEPS, INPUTS, 1))
targets = rng.normal(size=STEPS)


def sigma(a):
    return 1 / (1 + np.exp(-a))


def run(p):
    h, C = {-1: np.zeros((HIDDEN, 1))}, {-1: np.zeros((HIDDEN, 1))}
    z, f, i, o, new, y = {}, {}, {}, {}, {}, {}
    loss = 0
    for t in range(STEPS):
        z[t] = np.vstack((h[t - 1], series[t]))
        f[t] = sigma(p["Wf"] @ z[t] + p["bf"])
        i[t] = sigma(p["Wi"] @ z[t])
        o[t] = sigma(p["Wo"] @ z[t])
        new[t] = np.tanh(p["Wc"] @ z[t])
        C[t] = f[t] * C[t - 1] + i[t] * new[t]
        h[t] = o[t] * np.tanh(C[t])
        y[t] = p["Wy"] @ h[t]
        loss += 0.5 * np.sum((y[t] - targets[t]) ** 2)
    return loss, (z, f, i, o, new, C, h, y)


def bptt(p):
    z, f, i, o, new, C, h, y = run(p)[1]
    # slip: z, f, i, o, new, h, C, y = run(p)[1]
    d = {name: np.zeros_like(value) for name, value in p.items()}
    dh_later, dC_later = np.zeros((HIDDEN, 1)), np.zeros((HIDDEN, 1))
    for t in range(STEPS - 1, -1, -1):
        dy = y[t] - targets[t]
        d["Wy"] += dy @ h[t].T
        # slip: d["Wy"] += dy @ h[t - 1].T
        dh = p["Wy"].T @ dy + dh_later
        # slip: dh = p["Wy"].T @ dy
        do = dh * np.tanh(C[t]) * o[t] * (1 - o[t])
        # slip: do = dh * C[t] * o[t] * (1 - o[t])
        dC = dC_later + dh * o[t] * (1 - np.tanh(C[t]) ** 2)
        # slip: dC = dh * o[t] * (1 - np.tanh(C[t]) ** 2)
        # slip: dC = dC_later + dh * o[t] * (1 - C[t] ** 2)
        df = dC * C[t - 1] * f[t] * (1 - f[t])
        # slip: df = dC * C[t] * f[t] * (1 - f[t])
        di = dC * new[t] * i[t] * (1 - i[t])
        # slip: di = dC * new[t] * sigma(i[t]) * (1 - sigma(i[t]))
        dnew = dC * i[t] * (1 - new[t] ** 2)
        # slip: dnew = dC * i[t] * new[t] * (1 - new[t])
        d["Wf"] += df @ z[t].T
        d["bf"] += df
        d["Wi"] += di @ z[t].T
        # slip: d["Wi"] += df @ z[t].T
        d["Wo"] += do @ z[t].T
        d["Wc"] += dnew @ z[t].T
        dz = p["Wf"].T @ df + p["Wi"].T @ di + p["Wo"].T @ do + p["Wc"].T @ dnew
        # slip: dz = p["Wf"].T @ df + p["Wi"].T @ di + p["Wo"].T @ do
        dh_later = dz[:HIDDEN]
        # slip: dh_later = dz[-HIDDEN:]
        dC_later = f[t] * dC
        # slip: dC_later = dC
        # slip: pass
    return d


def check():
    p = {name: rng.normal(0, 0.6, (HIDDEN, HIDDEN + INPUTS)) for name in ("Wf", "Wi", "Wo", "Wc")}
    p["bf"] = np.ones((HIDDEN, 1))
    p["Wy"] = rng.normal(size=(1, HIDDEN))
    return gv.check(run, p, grad=bptt)
