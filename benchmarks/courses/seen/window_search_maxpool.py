"""Max pooling that searches each window again on the way back."""

import numpy as np

import gradviz as gv


class MaxPooling:
    def __init__(self, window, step):
        self.window = window
        self.step = step

    def forward(self, maps):
        self.maps = maps
        side = (maps.shape[1] - self.window) // self.step + 1
        pooled = np.zeros((len(maps), side, side))
        for c in range(len(maps)):
            for i in range(side):
                for j in range(side):
                    y = i * self.step
                    x = j * self.step
                    pooled[c, i, j] = np.max(maps[c, y : y + self.window, x : x + self.window])
        return pooled

    def backward(self, grad_pooled):
        grad_maps = np.zeros(self.maps.shape)
        for c in range(grad_pooled.shape[0]):
            for i in range(grad_pooled.shape[1]):
                for j in range(grad_pooled.shape[2]):
                    y = i * self.step
                    # slip: y = i * self.window
                    x = j * self.step
                    best = -np.inf
                    # slip: best = 0
                    best_y, best_x = y, x
                    for a in range(y, min(y + self.window, self.maps.shape[1])):
                        for b in range(x, x + self.window):
                            # slip: for b in range(x, x + self.step):
                            if self.maps[c, a, b] > best:
                                best = self.maps[c, a, b]
                                best_y, best_x = a, b
                    grad_maps[c, best_y, best_x] += grad_pooled[c, i, j]
                    # slip: grad_maps[c, best_y, best_x] = grad_pooled[c, i, j]
                    # slip: grad_maps[c, best_y, best_x] += grad_pooled[c, i, j] * best
        return grad_maps


def check():
    rng = np.random.default_rng(7)
    return gv.check_layer(MaxPooling(3, 2), rng.normal(-1.2, 1, (2, 5, 5)))
