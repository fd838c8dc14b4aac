"""Max pooling over overlapping windows, routing the gradient by unravel_index."""

import numpy as np

import gradviz as gv


class MaxPool:
    @staticmethod
    def forward(x, pool_param):
        ph, pw, stride = pool_param["pool_height"], pool_param["pool_width"], pool_param["stride"]
        N, C, H, W = x.shape
        out = np.zeros((N, C, 1 + (H - ph) // stride, 1 + (W - pw) // stride))
        for i in range(out.shape[2]):
            for j in range(out.shape[3]):
                patch = x[:, :, i * stride : i * stride + ph, j * stride : j * stride + pw]
                out[:, :, i, j] = patch.max(axis=(2, 3))
        return out, (x, pool_param)

    @staticmethod
    def backward(dout, cache):
        x, pool_param = cache
        ph, pw, stride = pool_param["pool_height"], pool_param["pool_width"], pool_param["stride"]
        N, C, Hp, Wp = dout.shape
        dx = np.zeros_like(x)
        for n in range(N):
            for c in range(C):
                for i in range(Hp):
                    for j in range(Wp):
                        # slip: for j in range(Hp):
                        top, left = i * stride, j * stride
                        patch = x[n, c, top : top + ph, left : left + pw]
                        # slip: patch = x[n, c, top : top + stride, left : left + stride]
                        r, s = np.unravel_index(np.argmax(patch), patch.shape)
                        # slip: s, r = np.unravel_index(np.argmax(patch), patch.shape)
                        dx[n, c, top + r, left + s] += dout[n, c, i, j]
                        # slip: dx[n, c, top + r, left + s] = dout[n, c, i, j]
                        # slip: dx[n, c, i + r, j + s] += dout[n, c, i, j]
        return dx


def check():
    x = np.random.default_rng(8).normal(size=(2, 2, 5, 7))
    pool_param = {"pool_height": 3, "pool_width": 3, "stride": 2}
    return gv.check_layer(MaxPool.forward, MaxPool.backward, x, pool_param)
