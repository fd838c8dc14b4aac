"""A radial basis function network with learned centres and widths."""

import numpy as np

import gradviz as gv

points = np.random.default_rng(32).normal(size=(7, 2))
heights = np.sin(points[:, 0]) + points[:, 1]


def sse(centres, sigmas, w):
    E = 0.0
    dE_dc, dE_ds, dE_dw = np.zeros_like(centres), np.zeros_like(sigmas), np.zeros_like(w)
    for x, t in zip(points, heights):
        r2 = np.sum((x - centres) ** 2, axis=1)
        phi = np.exp(-r2 / (2 * sigmas**2))
        e = np.dot(w, phi) - t
        E += 0.5 * e**2
        for j in range(len(w)):
            dE_dw[j] += e * phi[j]
            # slip: dE_dw[j] = e * phi[j]
            common = e * w[j] * phi[j]
            # slip: common = e * phi[j]
            dE_dc[j] += common * (x - centres[j]) / sigmas[j] ** 2
            # slip: dE_dc[j] += common * (centres[j] - x) / sigmas[j] ** 2
            dE_ds[j] += common * r2[j] / sigmas[j] ** 3
            # slip: dE_ds[j] += common * r2[j] / sigmas[j] ** 2
            # slip: dE_ds[j] += common * r2[j] ** 2 / sigmas[j] ** 3
    return E, (dE_dc, dE_ds, dE_dw)


def check():
    rng = np.random.default_rng(33)
    return gv.check(
        sse, rng.normal(size=(3, 2)), rng.uniform(0.7, 1.6, 3), rng.normal(size=3), grad=True
    )
