"""A detection head with a sigmoid focal loss and a smooth L1 box loss."""

import numpy as np

import gradviz as gv


def detector_loss(w_cls, w_box, feats, gt_obj, gt_deltas, alpha=0.25, gamma=2):
    num_fg = gt_obj.sum()
    p = 1 / (1 + np.exp(-feats @ w_cls))
    p_t = np.where(gt_obj == 1, p, 1 - p)
    alpha_t = np.where(gt_obj == 1, alpha, 1 - alpha)
    loss_cls = -np.sum(alpha_t * (1 - p_t) ** gamma * np.log(p_t))
    diff = feats @ w_box - gt_deltas
    smooth = np.where(np.abs(diff) < 1, 0.5 * diff**2, np.abs(diff) - 0.5)
    loss = (loss_cls + np.sum(smooth * gt_obj[:, None])) / num_fg

    grad_pt = gamma * (1 - p_t) ** (gamma - 1) * np.log(p_t) - (1 - p_t) ** gamma / p_t
    # slip: grad_pt = -((1 - p_t) ** gamma) / p_t
    grad_p = alpha_t * grad_pt * (2 * gt_obj - 1)
    # slip: grad_p = alpha * grad_pt * (2 * gt_obj - 1)
    grad_logits = grad_p * p * (1 - p)
    grad_w_cls = feats.T @ grad_logits / num_fg
    # slip: grad_w_cls = feats.T @ grad_logits / len(feats)
    grad_diff = np.where(np.abs(diff) < 1, diff, np.sign(diff))
    # slip: grad_diff = np.where(diff < 1, diff, np.sign(diff))
    grad_w_box = feats.T @ (grad_diff * gt_obj[:, None]) / num_fg
    # slip: grad_w_box = feats.T @ grad_diff / num_fg
    return loss, (grad_w_cls, grad_w_box)


def check():
    rng = np.random.default_rng(25)
    feats, gt_deltas = rng.normal(size=(8, 3)), rng.normal(size=(8, 4))
    gt_obj = np.array([1, 0, 0, 1, 0, 1, 0, 0])

    def f(w_cls, w_box):
        return detector_loss(w_cls, w_box, feats, gt_obj, gt_deltas)

    return gv.check(f, rng.normal(size=3), rng.normal(size=(3, 4)), grad=True)
