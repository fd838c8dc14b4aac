"""Deep ReLU network with lists of pre-activations, in the notation of Prince's textbook."""

import numpy as np

import gradviz as gv


def least_squares(Omega0, Omega1, Omega2, beta0, beta1, beta2, x, y):
    weights, biases = [Omega0, Omega1, Omega2], [beta0, beta1, beta2]
    K = 2
    all_f, all_h = [], [x]
    for k in range(K):
        all_f.append(biases[k] + weights[k] @ all_h[k])
        all_h.append(np.maximum(all_f[k], 0))
    output = biases[K] + weights[K] @ all_h[K]
    loss = np.sum((output - y) ** 2)
    grads = {}
    dl_df = 2 * (output - y)
    # slip: dl_df = output - y
    for k in range(K, -1, -1):
        grads[f"beta{k}"] = np.sum(dl_df, axis=1, keepdims=True)
        # slip: grads[f"beta{k}"] = dl_df[:, :1]
        grads[f"Omega{k}"] = dl_df @ all_h[k].T
        if k > 0:
            dl_dh = weights[k].T @ dl_df
            dl_df = (all_f[k - 1] > 0) * dl_dh
            # slip: dl_df = (all_f[k - 2] > 0) * dl_dh
            # slip: dl_df = (dl_dh > 0) * dl_dh
            # slip: dl_df = all_h[k] * dl_dh
    return loss, grads


def check():
    rng = np.random.default_rng(4)
    Omegas = [rng.normal(size=(5, 2)), rng.normal(size=(5, 5)), rng.normal(size=(1, 5))]
    betas = [rng.normal(size=(5, 1)), rng.normal(size=(5, 1)), rng.normal(size=(1, 1))]
    return gv.check(
        least_squares, *Omegas, *betas, rng.normal(size=(2, 4)), rng.normal(size=(1, 4)), grad=True
    )
