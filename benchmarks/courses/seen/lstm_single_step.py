"""One LSTM step with a matrix for each gate, examples in columns."""

import numpy as np

import gradviz as gv


def sig(z):
    return 1 / (1 + np.exp(-z))


def cell_forward(xt, a_prev, c_prev, Wf, Wu, Wc, Wo):
    concat = np.vstack((a_prev, xt))
    ft = sig(Wf @ concat)
    ut = sig(Wu @ concat)
    cand = np.tanh(Wc @ concat)
    ot = sig(Wo @ concat)
    c_next = ft * c_prev + ut * cand
    a_next = ot * np.tanh(c_next)
    return a_next, c_next, (concat, c_prev, c_next, ft, ut, cand, ot, Wf, Wu, Wc, Wo)


def cell_backward(da_next, dc_next, cache):
    concat, c_prev, c_next, ft, ut, cand, ot, Wf, Wu, Wc, Wo = cache
    # slip: concat, c_prev, c_next, ft, ut, cand, ot, Wf, Wu, Wo, Wc = cache
    n_a = da_next.shape[0]
    dc = dc_next + da_next * ot * (1 - np.tanh(c_next) ** 2)
    # slip: dc = dc_next + da_next * ot * (1 - c_next**2)
    dot = da_next * np.tanh(c_next) * ot * (1 - ot)
    dft = dc * c_prev * ft * (1 - ft)
    # slip: dft = dc * c_next * ft * (1 - ft)
    dut = dc * cand * ut * (1 - ut)
    dcand = dc * ut * (1 - cand**2)
    # slip: dcand = dc * ut * cand * (1 - cand)
    dconcat = Wf.T @ dft + Wu.T @ dut + Wc.T @ dcand + Wo.T @ dot
    # slip: dconcat = Wf.T @ dft + Wu.T @ dut + Wc.T @ dcand + Wf.T @ dot
    dc_prev = dc * ft
    # slip: dc_prev = dc_next * ft
    dWf, dWu = dft @ concat.T, dut @ concat.T
    dWc, dWo = dcand @ concat.T, dot @ concat.T
    return dconcat[n_a:], dconcat[:n_a], dc_prev, dWf, dWu, dWc, dWo


def check():
    np.random.seed(13)
    xt, a_prev, c_prev = np.random.randn(2, 4), np.random.randn(3, 4), np.random.randn(3, 4)
    Wf, Wu, Wc, Wo = (np.random.randn(3, 5) * 0.5 for _ in range(4))
    return gv.check_layer(cell_forward, cell_backward, xt, a_prev, c_prev, Wf, Wu, Wc, Wo)
