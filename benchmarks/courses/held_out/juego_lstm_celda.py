"""Una celda LSTM con los ejemplos en columnas."""

import numpy as np

import gradviz as gv


def sigmoide(z):
    return 1 / (1 + np.exp(-z))


def adelante(xt, a_ant, c_ant, Wf, Wu, Wc, Wo):
    junto = np.vstack([a_ant, xt])
    olvido, entrada = sigmoide(Wf @ junto), sigmoide(Wu @ junto)
    cand, salida = np.tanh(Wc @ junto), sigmoide(Wo @ junto)
    c = olvido * c_ant + entrada * cand
    a = salida * np.tanh(c)
    return a, c, (junto, c_ant, c, olvido, entrada, cand, salida, Wf, Wu, Wc, Wo)


def atras(da, dc, cache):
    junto, c_ant, c, olvido, entrada, cand, salida, Wf, Wu, Wc, Wo = cache
    n_a = da.shape[0]
    d_sal = da * np.tanh(c) * salida * (1 - salida)
    # slip: d_sal = da * c * salida * (1 - salida)
    dc_total = dc + da * salida * (1 - np.tanh(c) ** 2)
    # slip: dc_total = (dc + da * salida) * (1 - np.tanh(c) ** 2)
    d_olv = dc_total * c_ant * olvido * (1 - olvido)
    d_ent = dc_total * cand * entrada * (1 - entrada)
    d_cand = dc_total * entrada * (1 - cand**2)
    # slip: d_cand = dc_total * entrada * cand * (1 - cand)
    d_junto = Wf.T @ d_olv + Wu.T @ d_ent + Wc.T @ d_cand + Wo.T @ d_sal
    da_ant = d_junto[:n_a]
    # slip: da_ant = d_junto[-n_a:]
    dxt = d_junto[n_a:]
    dc_ant = dc_total * olvido
    # slip: dc_ant = dc * olvido
    dWf, dWu = d_olv @ junto.T, d_ent @ junto.T
    dWc, dWo = d_cand @ junto.T, d_sal @ junto.T
    return dxt, da_ant, dc_ant, dWf, dWu, dWc, dWo


def check():
    np.random.seed(19)
    estado = [np.random.randn(n, 4) for n in (2, 3, 3)]
    pesos = [0.6 * np.random.randn(3, 5) for _ in range(4)]
    return gv.check_layer(adelante, atras, *estado, *pesos)
