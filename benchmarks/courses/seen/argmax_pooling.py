"""Max pooling that finds the winner of each window again."""

import numpy as np

import gradviz as gv


def pool(fmap, size):
    ch, rows, cols = fmap.shape
    pooled = np.zeros((ch, rows // size, cols // size))
    for c in range(ch):
        for i in range(rows // size):
            for j in range(cols // size):
                pooled[c, i, j] = np.max(
                    fmap[c, i * size : (i + 1) * size, j * size : (j + 1) * size]
                )
    return pooled, (fmap, size)


def unpool(dpooled, cache):
    fmap, size = cache
    dfmap = np.zeros(fmap.shape)
    # slip: dfmap = np.zeros(fmap.shape, dtype=int)
    for c in range(dpooled.shape[0]):
        for i in range(dpooled.shape[1]):
            for j in range(dpooled.shape[2]):
                # slip: for j in range(dpooled.shape[1]):
                tile = fmap[c, i * size : (i + 1) * size, j * size : (j + 1) * size]
                a, b = np.unravel_index(np.argmax(tile), tile.shape)
                # slip: b, a = np.unravel_index(np.argmax(tile), tile.shape)
                dfmap[c, i * size + a, j * size + b] = dpooled[c, i, j]
                # slip: dfmap[c, i + a, j + b] = dpooled[c, i, j]
                # slip: dfmap[c, i * size + a, j * size + b] = dpooled[c, i, j] * tile[a, b]
    return dfmap


def check():
    return gv.check_layer(pool, unpool, np.random.default_rng(9).normal(size=(2, 4, 6)), 2)
