"""An LSTM on column vectors that classifies a sentence from its last state."""

import numpy as np

import gradviz as gv


def sigm(a):
    return 1 / (1 + np.exp(-a))


def sentence_loss(L, W, b, U, words, label):
    H = U.shape[1]
    hs, cs, zs, gates = {-1: np.zeros((H, 1))}, {-1: np.zeros((H, 1))}, {}, {}
    for t, word in enumerate(words):
        zs[t] = np.vstack((hs[t - 1], L[:, [word]]))
        a = W @ zs[t] + b
        f, i, o = sigm(a[:H]), sigm(a[H : 2 * H]), sigm(a[2 * H : 3 * H])
        c_tilde = np.tanh(a[3 * H :])
        cs[t] = f * cs[t - 1] + i * c_tilde
        hs[t] = o * np.tanh(cs[t])
        gates[t] = (f, i, o, c_tilde)
    last = len(words) - 1
    p = sigm(U @ hs[last])
    loss = -np.sum(label * np.log(p) + (1 - label) * np.log(1 - p))

    dL, dW, db = np.zeros_like(L), np.zeros_like(W), np.zeros_like(b)
    dU = (p - label) @ hs[last].T
    dh, dc = U.T @ (p - label), np.zeros((H, 1))
    for t in reversed(range(len(words))):
        f, i, o, c_tilde = gates[t]
        # slip: i, f, o, c_tilde = gates[t]
        dc = dc + dh * o * (1 - np.tanh(cs[t]) ** 2)
        # slip: dc = dh * o * (1 - np.tanh(cs[t]) ** 2)
        df = dc * cs[t - 1] * f * (1 - f)
        di = dc * c_tilde * i * (1 - i)
        do = dh * np.tanh(cs[t]) * o * (1 - o)
        # slip: do = dh * cs[t] * o * (1 - o)
        da = np.vstack((df, di, do, dc * i * (1 - c_tilde**2)))
        dW += da @ zs[t].T
        db += da
        dz = W.T @ da
        dL[:, words[t]] += dz[H:, 0]
        # slip: dL[:, t] += dz[H:, 0]
        dh = dz[:H]
        # slip: dh += dz[:H]
        dc = dc * f
    return loss, {"dL": dL, "dW": dW, "db": db, "dU": dU}


def check():
    rng = np.random.default_rng(28)
    L, W, b, U = (0.8 * rng.normal(size=s) for s in [(2, 5), (12, 5), (12, 1), (1, 3)])
    return gv.check(sentence_loss, L, W, b, U, np.array([3, 0, 4, 3]), 1, grad=True)
