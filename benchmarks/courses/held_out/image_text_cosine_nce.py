"""A contrastive loss on cosine similarities, with a learnt temperature."""

import numpy as np

import gradviz as gv


def normalise(a):
    length = np.linalg.norm(a, axis=1, keepdims=True)
    return a / length, length


def normalise_vjp(cot, unit, length):
    radial = np.sum(cot * unit, axis=1, keepdims=True)
    # slip: radial = np.sum(cot * unit)
    return (cot - radial * unit) / length
    # slip: return cot - radial * unit / length


def contrastive(img, txt, log_scale):
    n = len(img)
    u, len_u = normalise(img)
    v, len_v = normalise(txt)
    sim = u @ v.T
    logits = np.exp(log_scale) * sim
    p = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    value = -np.mean(np.log(np.diag(p)))

    ct_logits = (p - np.eye(n)) / n
    ct_scale = np.sum(ct_logits * logits)
    # slip: ct_scale = np.sum(ct_logits * sim)
    ct_sim = ct_logits * np.exp(log_scale)
    ct_u = ct_sim @ v
    # slip: ct_u = ct_sim @ txt
    ct_v = ct_sim.T @ u
    # slip: ct_v = ct_sim @ u
    return value, (normalise_vjp(ct_u, u, len_u), normalise_vjp(ct_v, v, len_v), ct_scale)


def check():
    rng = np.random.default_rng(70)
    img, txt = rng.normal(size=(2, 4, 3))
    return gv.check(contrastive, img, txt, 0.7, grad=True)
