"""The negative-sampling loss of word2vec, with the signed vectors stacked."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1.0 / (1.0 + np.exp(-x))


def neg_sampling_loss(v_c, U, o, neg_indices):
    indices = np.array([o, *neg_indices])
    signs = np.array([1.0] + [-1.0] * len(neg_indices))
    u = U[indices]
    s = sigmoid(signs * (u @ v_c))
    loss = -np.sum(np.log(s))

    coeff = (s - 1) * signs
    # slip: coeff = s - 1
    # slip: coeff = -s * (1 - s) * signs
    grad_v_c = coeff @ u
    # slip: grad_v_c = coeff[1:] @ u[1:]
    grad_U = np.zeros_like(U)
    for k, idx in enumerate(indices):
        # slip: for k, idx in enumerate(neg_indices):
        grad_U[idx] += coeff[k] * v_c
        # slip: grad_U[idx] = coeff[k] * v_c
    return loss, {"v_c": grad_v_c, "U": grad_U}


def check():
    rng = np.random.default_rng(14)
    v_c, U = rng.normal(size=4), rng.normal(size=(7, 4))
    return gv.check(neg_sampling_loss, v_c, U, 2, np.array([0, 5, 3, 5, 6]), grad=True)
