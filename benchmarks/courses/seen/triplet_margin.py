"""A triplet loss on a shared linear embedding."""

import numpy as np

import gradviz as gv


def triplet(M, anchors, positives, negatives, margin):
    fa, fp, fn = anchors @ M, positives @ M, negatives @ M
    d_pos = np.sum((fa - fp) ** 2, axis=1)
    d_neg = np.sum((fa - fn) ** 2, axis=1)
    hinge = np.maximum(d_pos - d_neg + margin, 0)
    loss = np.mean(hinge)

    active = (hinge > 0).astype(float)[:, None]
    # slip: active = (hinge >= 0).astype(float)[:, None]
    weight = active / len(hinge)
    # slip: weight = active / active.sum()
    dfa = 2 * (fn - fp) * weight
    # slip: dfa = 2 * (fa - fp) * weight
    dfp = -2 * (fa - fp) * weight
    # slip: dfp = 2 * (fa - fp) * weight
    dfn = 2 * (fa - fn) * weight
    dM = anchors.T @ dfa + positives.T @ dfp + negatives.T @ dfn
    # slip: dM = anchors.T @ (dfa + dfp + dfn)
    return loss, dM


def check():
    rng = np.random.default_rng(24)
    a, p, n = rng.normal(size=(3, 8, 4))
    return gv.check(lambda M: triplet(M, a, p, n, 0.5), rng.normal(size=(4, 2)), grad=True)
