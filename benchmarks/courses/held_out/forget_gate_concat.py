"""An LSTM cell on stacked state and input columns (after deeplearning.ai)."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def cell_forward(xt, a_prev, c_prev, Wf, Wu, Wc, Wo, bf):
    concat = np.vstack([a_prev, xt])
    ft = sigmoid(Wf @ concat + bf)
    ut = sigmoid(Wu @ concat)
    cct = np.tanh(Wc @ concat)
    ot = sigmoid(Wo @ concat)
    c_next = ft * c_prev + ut * cct
    a_next = ot * np.tanh(c_next)
    return a_next, c_next, (concat, c_prev, c_next, ft, ut, cct, ot, Wf, Wu, Wc, Wo)


def cell_backward(da_next, dc_next, cache):
    concat, c_prev, c_next, ft, ut, cct, ot, Wf, Wu, Wc, Wo = cache
    n_a = da_next.shape[0]
    dot = da_next * np.tanh(c_next) * ot * (1 - ot)
    # slip: dot = da_next * c_next * ot * (1 - ot)
    dc = dc_next + da_next * ot * (1 - np.tanh(c_next) ** 2)
    # slip: dc = (dc_next + da_next * ot) * (1 - np.tanh(c_next) ** 2)
    dcct = dc * ut * (1 - cct**2)
    dut = dc * cct * ut * (1 - ut)
    dft = dc * c_prev * ft * (1 - ft)
    # slip: dft = dc * c_next * ft * (1 - ft)
    dWf, dWu = dft @ concat.T, dut @ concat.T
    dWc, dWo = dcct @ concat.T, dot @ concat.T
    dbf = np.sum(dft, axis=1, keepdims=True)
    dconcat = Wf.T @ dft + Wu.T @ dut + Wc.T @ dcct + Wo.T @ dot
    da_prev, dxt = dconcat[:n_a], dconcat[n_a:]
    # slip: da_prev, dxt = dconcat[-n_a:], dconcat[:-n_a]
    dc_prev = dc * ft
    # slip: dc_prev = dc_next * ft
    return dxt, da_prev, dc_prev, dWf, dWu, dWc, dWo, dbf


def check():
    rng = np.random.default_rng(16)
    gates = [0.5 * rng.normal(size=(3, 5)) for _ in range(4)]
    xt, a_prev, c_prev = rng.normal(size=(2, 4)), rng.normal(size=(3, 4)), rng.normal(size=(3, 4))
    return gv.check_layer(
        cell_forward, cell_backward, xt, a_prev, c_prev, *gates, rng.normal(size=(3, 1))
    )
