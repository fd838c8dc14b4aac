"""Conv (loop over kernel taps only), ReLU, 2x2 average pool; NHWC."""

import numpy as np

import gradviz as gv


def fwd(x, k, b):
    n, s = len(x), x.shape[1] - len(k) + 1
    z = b + sum(x[:, i : i + s, j : j + s] @ k[i, j] for i, j in np.ndindex(k.shape[:2]))
    return np.maximum(z, 0).reshape(n, s // 2, 2, s // 2, 2, -1).mean((2, 4)), (x, k, z)


def bwd(g, cache):
    x, k, z = cache
    s, gx, gk = z.shape[1], np.zeros_like(x), np.zeros_like(k)
    ga = g.repeat(2, 1).repeat(2, 2) / 4
    # slip: ga = np.tile(g, (1, 2, 2, 1)) / 4
    # slip: ga = g.repeat(2, 1).repeat(2, 2) / 2
    gz = ga * (z > 0)
    # slip: gz = np.maximum(ga, 0)
    for i, j in np.ndindex(k.shape[:2]):
        gk[i, j] = np.einsum("nhwc,nhwf->cf", x[:, i : i + s, j : j + s], gz)
        # slip: gk[i, j] = np.einsum("nhwc,nwhf->cf", x[:, i : i + s, j : j + s], gz)
        gx[:, i : i + s, j : j + s] += gz @ k[i, j].T
        # slip: gx[:, i : i + s, j : j + s] += gz @ k[-1 - i, -1 - j].T
    return gx, gk, gz.sum((0, 1, 2))


def check():
    r = np.random.default_rng(8).standard_normal
    return gv.check_layer(fwd, bwd, r((2, 6, 6, 2)), r((3, 3, 2, 3)), r(3))
