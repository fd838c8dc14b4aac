"""One GRU step for a batch in rows."""

import numpy as np

import gradviz as gv


def sigm(a):
    return 1 / (1 + np.exp(-a))


def step(x, h, Wz, Uz, Wr, Ur, Wn, Un):
    z = sigm(x @ Wz + h @ Uz)
    r = sigm(x @ Wr + h @ Ur)
    n = np.tanh(x @ Wn + (r * h) @ Un)
    return (1 - z) * h + z * n, (x, h, z, r, n, Wz, Uz, Wr, Ur, Wn, Un)


def step_grad(out_bar, cache):
    x, h, z, r, n, Wz, Uz, Wr, Ur, Wn, Un = cache
    n_bar = out_bar * z * (1 - n**2)
    # slip: n_bar = out_bar * (1 - z) * (1 - n**2)
    z_bar = out_bar * (n - h) * z * (1 - z)
    # slip: z_bar = out_bar * n * z * (1 - z)
    rh_bar = n_bar @ Un.T
    r_bar = rh_bar * h * r * (1 - r)
    # slip: r_bar = rh_bar * h
    h_bar = out_bar * (1 - z) + rh_bar * r + z_bar @ Uz.T + r_bar @ Ur.T
    # slip: h_bar = out_bar * (1 - z) + z_bar @ Uz.T + r_bar @ Ur.T
    x_bar = z_bar @ Wz.T + r_bar @ Wr.T + n_bar @ Wn.T
    Wz_bar, Uz_bar = x.T @ z_bar, h.T @ z_bar
    Wr_bar, Ur_bar = x.T @ r_bar, h.T @ r_bar
    Wn_bar = x.T @ n_bar
    Un_bar = (r * h).T @ n_bar
    # slip: Un_bar = h.T @ n_bar
    return x_bar, h_bar, Wz_bar, Uz_bar, Wr_bar, Ur_bar, Wn_bar, Un_bar


def check():
    rng = np.random.default_rng(15)
    weights = [rng.normal(size=s) * 0.6 for s in [(2, 3), (3, 3)] * 3]
    return gv.check_layer(
        step, step_grad, rng.normal(size=(4, 2)), rng.normal(size=(4, 3)), *weights
    )
