"""An LSTM unrolled over a short melody, with a matrix for each gate."""

import numpy as np

import gradviz as gv


def logistic(s):
    return 1.0 / (1.0 + np.exp(-s))


def d_logistic(y):
    return y * (1 - y)


def d_tanh(y):
    return 1 - y * y
    # slip: return 1 - np.tanh(y) ** 2


def unroll(notes, W_f, W_i, W_g, W_o):
    size = W_f.shape[0]
    h, C, tape, outputs = np.zeros(size), np.zeros(size), [], []
    for note in notes:
        z = np.concatenate([h, note])
        f, i, o = logistic(W_f @ z), logistic(W_i @ z), logistic(W_o @ z)
        g = np.tanh(W_g @ z)
        C_old, C = C, f * C + i * g
        h = o * np.tanh(C)
        tape.append((z, f, i, g, o, C_old, C))
        outputs.append(h)
    return np.stack(outputs), tape


def bptt(d_outputs, cache, notes, W_f, W_i, W_g, W_o):
    size = W_f.shape[0]
    dW_f, dW_i, dW_g, dW_o = (np.zeros_like(W_f) for _ in range(4))
    d_notes = np.zeros_like(notes)
    dh_next, dC_next = np.zeros(size), np.zeros(size)
    for t in reversed(range(len(notes))):
        z, f, i, g, o, C_old, C = cache[t]
        dh = d_outputs[t] + dh_next
        do = dh * np.tanh(C) * d_logistic(o)
        # slip: do = dh * C * d_logistic(o)
        dC = dC_next + dh * o * d_tanh(np.tanh(C))
        df = dC * C_old * d_logistic(f)
        di = dC * g * d_logistic(i)
        dg = dC * i * d_tanh(g)
        dW_f += np.outer(df, z)
        dW_i += np.outer(di, z)
        # slip: dW_i += np.outer(df, z)
        dW_g += np.outer(dg, z)
        dW_o += np.outer(do, z)
        dz = W_f.T @ df + W_i.T @ di + W_g.T @ dg + W_o.T @ do
        # slip: dz = W_f.T @ df + W_i.T @ di + W_g.T @ dg
        dh_next, d_notes[t] = dz[:size], dz[size:]
        dC_next = f * dC
        # slip: dC_next = dC
    return d_notes, dW_f, dW_i, dW_g, dW_o


def check():
    rng = np.random.default_rng(20)
    return gv.check_layer(unroll, bptt, rng.normal(size=(4, 2)), *rng.normal(size=(4, 3, 5)))
