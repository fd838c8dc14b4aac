"""A leaky-integrator RNN with a step helper, as in Neuromatch Academy."""

import numpy as np

import gradviz as gv

ALPHA = 0.3


def run(u, r0, w_in, w_rec):
    rates, acts = [r0], []
    for t in range(u.shape[1]):
        acts.append(np.tanh(u[:, t] @ w_in + rates[-1] @ w_rec))
        rates.append((1 - ALPHA) * rates[-1] + ALPHA * acts[-1])
    return np.stack(rates[1:], axis=1), (u, rates, acts, w_in, w_rec)


def step_back(g_rate, act, w_rec):
    g_drive = ALPHA * g_rate * (1 - act**2)
    # slip: g_drive = g_rate * (1 - act**2)
    g_before = (1 - ALPHA) * g_rate + g_drive @ w_rec.T
    # slip: g_before = ALPHA * g_rate + g_drive @ w_rec.T
    return g_drive, g_before


def run_back(g_out, cache):
    u, rates, acts, w_in, w_rec = cache
    g_u, g_in, g_rec = np.zeros_like(u), np.zeros_like(w_in), np.zeros_like(w_rec)
    carry = np.zeros_like(rates[0])
    for t in range(u.shape[1] - 1, -1, -1):
        total = g_out[:, t] + carry
        # slip: total = g_out[:, t]
        g_drive, carry = step_back(total, acts[t], w_rec)
        # slip: g_drive, carry = step_back(total, rates[t + 1], w_rec)
        g_u[:, t] = g_drive @ w_in.T
        g_in += u[:, t].T @ g_drive
        g_rec += rates[t].T @ g_drive
        # slip: g_rec += g_drive.T @ rates[t]
    return g_u, carry, g_in, g_rec


def check():
    rng = np.random.default_rng(15)

    def init(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(run, run_back, init(2, 4, 3), init(2, 5), init(3, 5), init(5, 5))
