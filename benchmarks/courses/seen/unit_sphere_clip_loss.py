"""The symmetric image-text contrastive loss, with a learnt log temperature."""

import numpy as np

import gradviz as gv


def unit(a):
    n = np.sqrt((a * a).sum(1, keepdims=True))
    return a / n, n


def unit_vjp(g, u, n):
    return (g - u * (g * u).sum(1, keepdims=True)) / n
    # slip: return g * (1 - u * u) / n


def clip_loss(img, txt, t):
    (u, nu), (v, nv) = unit(img), unit(txt)
    S = np.exp(t) * u @ v.T
    R, C = (np.exp(S) / np.exp(S).sum(ax, keepdims=True) for ax in (1, 0))
    L = -(np.log(np.diag(R)) + np.log(np.diag(C))).mean() / 2
    dS = (R + C - 2 * np.eye(len(S))) / (2 * len(S))
    # slip: dS = (R + C.T - 2 * np.eye(len(S))) / (2 * len(S))
    dt = (dS * S).sum()
    # slip: dt = (dS * (u @ v.T)).sum()
    dimg = unit_vjp(np.exp(t) * dS @ v, u, nu)
    # slip: dimg = unit_vjp(np.exp(t) * dS @ v, img, nu)
    dtxt = unit_vjp(np.exp(t) * dS.T @ u, v, nv)
    # slip: dtxt = unit_vjp(np.exp(t) * dS.T @ u, v, nu)
    return L, (dimg, dtxt, dt)


def check():
    r = np.random.default_rng(23)
    return gv.check(clip_loss, r.normal(size=(4, 3)), r.normal(size=(4, 3)), 0.7, grad=True)
