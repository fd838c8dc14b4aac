"""An LSTM regressor unrolled in time, with the deltas of Graves's book."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def sequence_loss(Wx, Wh, bias, readout, series, flow):
    T, H = len(series), len(readout)
    hs, cs, gates = [np.zeros(H)], [np.zeros(H)], []
    for t in range(T):
        a = Wx @ series[t] + Wh @ hs[t] + bias
        i, f, o = sigmoid(a[:H]), sigmoid(a[H : 2 * H]), sigmoid(a[2 * H : 3 * H])
        g = np.tanh(a[3 * H :])
        cs.append(f * cs[t] + i * g)
        hs.append(o * np.tanh(cs[t + 1]))
        gates.append((i, f, o, g))
    err = np.stack(hs[1:]) @ readout - flow
    loss = 0.5 * np.sum(err**2)

    d_readout = err @ np.stack(hs[1:])
    # slip: d_readout = err @ np.stack(hs[:-1])
    dWx, dWh, dbias = np.zeros_like(Wx), np.zeros_like(Wh), np.zeros_like(bias)
    h_next, c_next = np.zeros(H), np.zeros(H)
    for t in reversed(range(T)):
        i, f, o, g = gates[t]
        squashed = np.tanh(cs[t + 1])
        # slip: squashed = np.tanh(cs[t])
        eps_h = err[t] * readout + h_next
        eps_c = eps_h * o * (1 - squashed**2) + c_next
        # slip: eps_c = eps_h * o * (1 - squashed**2)
        d_i = eps_c * g * i * (1 - i)
        d_f = eps_c * cs[t] * f * (1 - f)
        d_o = eps_h * squashed * o * (1 - o)
        d_g = eps_c * i * (1 - g**2)
        delta = np.concatenate([d_i, d_f, d_o, d_g])
        # slip: delta = np.concatenate([d_i, d_f, d_g, d_o])
        dWx += np.outer(delta, series[t])
        dWh += np.outer(delta, hs[t])
        dbias += delta
        h_next = Wh.T @ delta
        # slip: h_next += Wh.T @ delta
        c_next = eps_c * f
    return loss, {"Wx": dWx, "Wh": dWh, "bias": dbias, "readout": d_readout}


def check():
    rng = np.random.default_rng(19)

    def init(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check(
        sequence_loss, init(12, 2), init(12, 3), init(12), init(3), init(4, 2), init(4), grad=True
    )
