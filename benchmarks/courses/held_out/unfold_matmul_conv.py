"""Convolution as one matrix product over unfolded patches."""

import numpy as np

import gradviz as gv


class Conv2D:
    def __init__(self, c_in, c_out, k, rng):
        self.k = k
        self.params = {"W": rng.normal(size=(c_out, c_in, k, k)), "b": rng.normal(size=c_out)}
        self.grads = {name: np.zeros_like(v) for name, v in self.params.items()}

    def forward(self, img):
        k, self.shape = self.k, img.shape
        oh, ow = img.shape[1] - k + 1, img.shape[2] - k + 1
        patches = [img[:, y : y + k, x : x + k].ravel() for y in range(oh) for x in range(ow)]
        self.cols = np.stack(patches, axis=1)
        W = self.params["W"]
        out = W.reshape(len(W), -1) @ self.cols + self.params["b"][:, None]
        return out.reshape(-1, oh, ow)

    def backward(self, delta):
        k, W = self.k, self.params["W"]
        c_out, oh, ow = delta.shape
        d2 = delta.reshape(c_out, -1)
        # slip: d2 = delta.transpose(0, 2, 1).reshape(c_out, -1)
        self.grads["W"] = (d2 @ self.cols.T).reshape(W.shape)
        # slip: self.grads["W"] = (self.cols @ d2.T).reshape(W.shape)
        self.grads["b"] = d2.sum(axis=1)
        # slip: self.grads["b"] = d2.sum(axis=1) / (oh * ow)
        dcols = W.reshape(c_out, -1).T @ d2
        dimg = np.zeros(self.shape)
        for y in range(oh):
            for x in range(ow):
                column = dcols[:, y * ow + x]
                # slip: column = dcols[:, y * oh + x]
                dimg[:, y : y + k, x : x + k] += column.reshape(-1, k, k)
                # slip: dimg[:, y : y + k, x : x + k] = column.reshape(-1, k, k)
        return dimg


def check():
    rng = np.random.default_rng(13)
    return gv.check_layer(Conv2D(2, 3, 2, rng), rng.normal(size=(2, 3, 4)))
