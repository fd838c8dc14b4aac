"""Soft Dice loss plus weighted cross-entropy on the logits of a mask."""

import numpy as np

import gradviz as gv

truth = (np.random.default_rng(25).random((4, 5)) > 0.6).astype(float)
POS_WEIGHT = 2.5


def seg_loss(logits):
    pred = 1 / (1 + np.exp(-logits))
    top = 2 * np.sum(pred * truth) + 1
    bottom = np.sum(pred) + np.sum(truth) + 1
    bce = -np.mean(POS_WEIGHT * truth * np.log(pred) + (1 - truth) * np.log(1 - pred))
    loss = 1 - top / bottom + bce

    ddice = -(2 * truth * bottom - top) / bottom**2
    # slip: ddice = -2 * truth / bottom
    # slip: ddice = (2 * truth * bottom - top) / bottom**2
    dbce = -POS_WEIGHT * truth / pred + (1 - truth) / (1 - pred)
    # slip: dbce = -truth / pred + (1 - truth) / (1 - pred)
    dpred = ddice + dbce / truth.size
    # slip: dpred = ddice + dbce / len(truth)
    dlogits = dpred * pred * (1 - pred)
    # slip: dlogits = dpred * logits * (1 - logits)
    return loss, dlogits


def check():
    return gv.check(seg_loss, np.random.default_rng(26).normal(size=(4, 5)), grad=True)
