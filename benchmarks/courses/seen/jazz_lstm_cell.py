"""One LSTM cell with the state and the input stacked, examples in columns."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def lstm_cell_forward(xt, a_prev, c_prev, Wf, Wi, Wc, Wo, bf):
    concat = np.concatenate((a_prev, xt), axis=0)
    ft = sigmoid(np.dot(Wf, concat) + bf)
    it = sigmoid(np.dot(Wi, concat))
    cct = np.tanh(np.dot(Wc, concat))
    ot = sigmoid(np.dot(Wo, concat))
    c_next = ft * c_prev + it * cct
    a_next = ot * np.tanh(c_next)
    return a_next, c_next, (concat, c_prev, c_next, ft, it, cct, ot, Wf, Wi, Wc, Wo)


def lstm_cell_backward(da_next, dc_next, cache):
    concat, c_prev, c_next, ft, it, cct, ot, Wf, Wi, Wc, Wo = cache
    # slip: concat, c_prev, c_next, ft, it, cct, ot, Wf, Wi, Wo, Wc = cache
    n_a = c_prev.shape[0]
    dot = da_next * np.tanh(c_next) * ot * (1 - ot)
    # slip: dot = da_next * c_next * ot * (1 - ot)
    dcct = (dc_next * it + ot * (1 - np.tanh(c_next) ** 2) * it * da_next) * (1 - cct**2)
    # slip: dcct = dc_next * it + ot * (1 - np.tanh(c_next) ** 2) * it * da_next * (1 - cct**2)
    dit = (dc_next * cct + ot * (1 - np.tanh(c_next) ** 2) * cct * da_next) * it * (1 - it)
    dft = (dc_next + ot * (1 - np.tanh(c_next) ** 2) * da_next) * c_prev * ft * (1 - ft)
    # slip: dft = (dc_next + ot * (1 - np.tanh(c_next) ** 2) * da_next) * c_next * ft * (1 - ft)
    dWf = np.dot(dft, concat.T)
    dWi = np.dot(dit, concat.T)
    dWc = np.dot(dcct, concat.T)
    dWo = np.dot(dot, concat.T)
    dbf = np.sum(dft, axis=1, keepdims=True)
    dconcat = Wf.T @ dft + Wi.T @ dit + Wc.T @ dcct + Wo.T @ dot
    da_prev = dconcat[:n_a, :]
    # slip: da_prev = dconcat[-n_a:, :]
    dxt = dconcat[n_a:, :]
    dc_prev = dc_next * ft + ot * (1 - np.tanh(c_next) ** 2) * ft * da_next
    # slip: dc_prev = dc_next * ft + ot * (1 - np.tanh(c_next**2)) * ft * da_next
    return dxt, da_prev, dc_prev, dWf, dWi, dWc, dWo, dbf


def check():
    np.random.seed(15)
    xt, a_prev, c_prev = np.random.randn(2, 4), np.random.randn(3, 4), np.random.randn(3, 4)
    weights = [np.random.randn(3, 5) * 0.5 for _ in range(4)]
    return gv.check_layer(
        lstm_cell_forward, lstm_cell_backward, xt, a_prev, c_prev, *weights, np.random.randn(3, 1)
    )
