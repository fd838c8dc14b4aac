"""A contrastive loss on cosine similarities of two batches of voice embeddings."""

import numpy as np

import gradviz as gv

TAU = 0.5


def normalize(e):
    length = np.sqrt((e * e).sum(axis=1, keepdims=True))
    return e / length, length


def normalize_grad(d_unit, unit, length):
    radial = (d_unit * unit).sum(axis=1, keepdims=True)
    # slip: radial = d_unit * unit
    return (d_unit - unit * radial) / length
    # slip: return d_unit / length


def contrastive(left, right):
    a, len_a = normalize(left)
    b, len_b = normalize(right)
    sim = a @ b.T / TAU
    p = np.exp(sim) / np.exp(sim).sum(axis=1, keepdims=True)
    return -np.mean(np.log(np.diag(p))), (a, b, len_a, len_b, p)


def contrastive_grad(cache):
    a, b, len_a, len_b, p = cache
    d_sim = (p - np.eye(len(p))) / len(p)
    # slip: d_sim = p - np.eye(len(p)) / len(p)
    d_a = d_sim @ b / TAU
    # slip: d_a = d_sim @ b
    d_b = d_sim.T @ a / TAU
    d_left = normalize_grad(d_a, a, len_a)
    d_right = normalize_grad(d_b, b, len_b)
    # slip: d_right = normalize_grad(d_b, b, len_a)
    return d_left, d_right


def check():
    rng = np.random.default_rng(32)
    left, right = rng.normal(size=(2, 4, 3))
    return gv.check(contrastive, left, right, grad=contrastive_grad)
