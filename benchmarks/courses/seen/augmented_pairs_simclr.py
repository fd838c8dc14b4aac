"""A contrastive loss on the cosine similarities of two augmented views."""

import numpy as np

import gradviz as gv


def normalize(z):
    norm = np.sqrt(np.sum(z**2, axis=1, keepdims=True))
    return z / norm, norm


def normalize_backward(du, u, norm):
    radial = np.sum(du * u, axis=1, keepdims=True)
    # slip: radial = du * u
    return (du - u * radial) / norm
    # slip: return (du - u * radial) / norm**2


def contrastive_loss(out_left, out_right, tau=0.5):
    N = out_left.shape[0]
    u, norm_left = normalize(out_left)
    v, norm_right = normalize(out_right)
    exponential = np.exp(u @ v.T / tau)
    P = exponential / exponential.sum(axis=1, keepdims=True)
    loss = -np.mean(np.log(np.diag(P)))

    dlogits = (P - np.eye(N)) / N
    # slip: dlogits = P - np.eye(N) / N
    dsim = dlogits / tau
    # slip: dsim = dlogits * tau
    dleft = normalize_backward(dsim @ v, u, norm_left)
    dright = normalize_backward(dsim.T @ u, v, norm_right)
    # slip: dright = normalize_backward(dsim.T @ u, v, norm_left)
    return loss, (dleft, dright)


def check():
    out_left, out_right = np.random.default_rng(30).normal(size=(2, 4, 5))
    return gv.check(contrastive_loss, out_left, out_right, grad=True)
