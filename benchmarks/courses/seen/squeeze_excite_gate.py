"""Squeeze-and-excitation block on NCHW feature maps."""

import numpy as np

import gradviz as gv


class GlobalAverage:
    def forward(self, maps):
        self.shape = maps.shape
        return maps.mean(axis=(2, 3))

    def backward(self, top):
        area = self.shape[2] * self.shape[3]
        # slip: area = self.shape[2] * self.shape[2]
        return np.ones(self.shape) * top[:, :, None, None] / area


class Dense:
    def __init__(self, fan_in, fan_out, rng):
        self.weight = rng.normal(size=(fan_in, fan_out))
        self.bias = 0.3 * rng.normal(size=fan_out)

    def forward(self, bottom):
        self.bottom = bottom
        return bottom.dot(self.weight) + self.bias

    def backward(self, top):
        self.weight_grad = self.bottom.T.dot(top)
        self.bias_grad = top.sum(0)
        return top.dot(self.weight.T)


class SqueezeExcite:
    def __init__(self, channels, rng):
        self.squeeze = GlobalAverage()
        self.reduce = Dense(channels, 3, rng)
        self.expand = Dense(3, channels, rng)

    def forward(self, maps):
        self.maps = maps
        self.mid = np.maximum(self.reduce.forward(self.squeeze.forward(maps)), 0)
        self.gate = 1 / (1 + np.exp(-self.expand.forward(self.mid)))
        return maps * self.gate[:, :, None, None]

    def backward(self, top):
        direct = top * self.gate[:, :, None, None]
        # slip: direct = top
        gate_diff = (top * self.maps).sum(axis=(2, 3))
        # slip: gate_diff = top.sum(axis=(2, 3)) * self.maps.mean(axis=(2, 3))
        mid_diff = self.expand.backward(gate_diff * self.gate * (1 - self.gate))
        # slip: mid_diff = self.expand.backward(gate_diff * self.gate * 1 - self.gate)
        mid_diff = mid_diff * (self.mid > 0)
        # slip: mid_diff = mid_diff * (self.mid >= 0)
        return direct + self.squeeze.backward(self.reduce.backward(mid_diff))


def check():
    rng = np.random.default_rng(18)
    return gv.check_layer(SqueezeExcite(4, rng), rng.normal(size=(3, 4, 2, 3)))
