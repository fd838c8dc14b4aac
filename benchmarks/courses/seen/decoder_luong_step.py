"""Multiplicative attention for one decoder step, with encoder states in columns."""

import numpy as np

import gradviz as gv


def step_forward(h_dec, H_enc, W_att, W_u):
    proj = W_att @ H_enc
    e_t = proj.T @ h_dec
    alpha_t = np.exp(e_t - e_t.max())
    alpha_t = alpha_t / alpha_t.sum()
    a_t = H_enc @ alpha_t
    u_t = np.vstack([a_t, h_dec])
    o_t = np.tanh(W_u @ u_t)
    return o_t, (h_dec, H_enc, W_att, W_u, proj, alpha_t, u_t, o_t)


def step_backward(do_t, cache):
    h_dec, H_enc, W_att, W_u, proj, alpha_t, u_t, o_t = cache
    n = H_enc.shape[0]
    dv_t = do_t * (1 - o_t**2)
    # slip: dv_t = do_t * (1 - np.tanh(o_t) ** 2)
    dW_u = dv_t @ u_t.T
    du_t = W_u.T @ dv_t
    da_t = du_t[:n]
    # slip: da_t = du_t[-n:]
    dalpha_t = H_enc.T @ da_t
    jacobian = np.diagflat(alpha_t) - alpha_t @ alpha_t.T
    # slip: jacobian = np.diagflat(alpha_t) - alpha_t.T @ alpha_t
    de_t = jacobian @ dalpha_t
    dproj = h_dec @ de_t.T
    dh_dec = du_t[n:] + proj @ de_t
    # slip: dh_dec = proj @ de_t
    dW_att = dproj @ H_enc.T
    dH_enc = da_t @ alpha_t.T
    dH_enc += W_att.T @ dproj
    # slip: dH_enc = W_att.T @ dproj
    return dh_dec, dH_enc, dW_att, dW_u


def check():
    rng = np.random.default_rng(16)
    args = [0.6 * rng.normal(size=s) for s in [(3, 1), (6, 5), (3, 6), (3, 9)]]
    return gv.check_layer(step_forward, step_backward, *args)
