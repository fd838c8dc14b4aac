"""A symmetric contrastive loss on normalised image and text features."""

import numpy as np

import gradviz as gv


def unit(a):
    length = np.linalg.norm(a, axis=1, keepdims=True)
    return a / length, length


def unit_backward(g, u, length):
    radial = np.sum(g * u, axis=1, keepdims=True)
    # slip: radial = np.sum(g * u)
    return (g - u * radial) / length
    # slip: return (g - u * radial) / length**2


def clip_loss(img, txt, log_scale):
    n = len(img)
    u, len_u = unit(img)
    v, len_v = unit(txt)
    logits = np.exp(log_scale) * (u @ v.T)
    e = np.exp(logits)
    p_row, p_col = e / e.sum(axis=1, keepdims=True), e / e.sum(axis=0, keepdims=True)
    loss = -np.mean(np.log(np.diag(p_row)) + np.log(np.diag(p_col))) / 2
    dlogits = (p_row + p_col - 2 * np.eye(n)) / (2 * n)
    # slip: dlogits = (p_row + p_col.T - 2 * np.eye(n)) / (2 * n)
    dlog_scale = np.sum(dlogits * logits)
    # slip: dlog_scale = np.sum(dlogits * (u @ v.T))
    dsim = dlogits * np.exp(log_scale)
    du = dsim @ v
    dv = dsim.T @ u
    # slip: dv = dsim @ u
    return loss, (unit_backward(du, u, len_u), unit_backward(dv, v, len_v), dlog_scale)


def check():
    rng = np.random.default_rng(25)
    return gv.check(clip_loss, rng.normal(size=(4, 3)), rng.normal(size=(4, 3)), 0.8, grad=True)
