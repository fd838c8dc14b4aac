"""A many-to-one RNN class, with time first and a batch in rows."""

import numpy as np

import gradviz as gv


class Forecaster:
    def __init__(self, rng):
        self.Wx = rng.normal(0, 0.5, (2, 4))
        self.Wh = rng.normal(0, 0.5, (4, 4))
        self.Wy = rng.normal(0, 0.5, (4, 2))

    def forward(self, series):
        self.series = series
        self.states = [np.zeros((series.shape[1], 4))]
        for x_t in series:
            self.states.append(np.tanh(x_t @ self.Wx + self.states[-1] @ self.Wh))
        return self.states[-1] @ self.Wy

    def backward(self, d_pred):
        self.dWy = self.states[-1].T @ d_pred
        self.dWx = np.zeros_like(self.Wx)
        self.dWh = np.zeros_like(self.Wh)
        d_series = np.zeros_like(self.series)
        d_state = d_pred @ self.Wy.T
        for t in range(len(self.series))[::-1]:
            # slip: for t in range(len(self.series)):
            temp = d_state * (1 - self.states[t + 1] ** 2)
            # slip: temp = d_state * (1 - self.states[t] ** 2)
            self.dWx += self.series[t].T @ temp
            # slip: self.dWx = self.series[t].T @ temp
            self.dWh += self.states[t].T @ temp
            d_series[t] = temp @ self.Wx.T
            d_state = temp @ self.Wh.T
            # slip: d_state += temp @ self.Wh.T
            # slip: d_state = temp @ self.Wh
        return d_series


def check():
    rng = np.random.default_rng(12)
    return gv.check_layer(Forecaster(rng), rng.normal(size=(4, 3, 2)))
