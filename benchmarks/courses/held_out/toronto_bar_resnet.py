"""A weight-shared residual network in the bar notation of Toronto CSC421."""

import numpy as np

import gradviz as gv


def forward(x, U, c, V):
    hs, zs = [x], []
    for _ in range(3):
        z = hs[-1] @ U.T + c
        zs.append(z)
        hs.append(hs[-1] + 0.5 * np.maximum(z, 0) @ V.T)
    return hs[-1], (hs, zs, U, V)


def backward(y_bar, cache):
    hs, zs, U, V = cache
    U_bar, V_bar, c_bar = np.zeros_like(U), np.zeros_like(V), np.zeros(len(U))
    h_bar = y_bar
    for i in reversed(range(3)):
        f_bar = 0.5 * h_bar
        # slip: f_bar = 0.5 * y_bar
        V_bar += f_bar.T @ np.maximum(zs[i], 0)
        # slip: V_bar += f_bar.T @ zs[i]
        r_bar = f_bar @ V
        z_bar = r_bar * (zs[i] > 0)
        # slip: z_bar = r_bar * (r_bar > 0)
        U_bar += z_bar.T @ hs[i]
        # slip: U_bar += z_bar.T @ hs[i + 1]
        c_bar += z_bar.sum(0)
        h_bar = h_bar + z_bar @ U
        # slip: h_bar = z_bar @ U
    return h_bar, U_bar, c_bar, V_bar


def check():
    rng = np.random.default_rng(5)

    def randn(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(forward, backward, randn(4, 3), randn(5, 3), randn(5), randn(3, 5))
