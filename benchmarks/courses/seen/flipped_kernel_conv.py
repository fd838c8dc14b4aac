"""One-channel convolution, with the input gradient as a full convolution."""

import numpy as np

import gradviz as gv


def correlate(image, kernel):
    k = kernel.shape[0]
    result = np.zeros((image.shape[0] - k + 1, image.shape[1] - k + 1))
    for y in range(result.shape[0]):
        for x in range(result.shape[1]):
            result[y, x] = (image[y : y + k, x : x + k] * kernel).sum()
    return result


class Conv2D:
    def __init__(self):
        self.filters = np.random.randn(2, 3, 3) / 3
        self.biases = np.random.randn(2) / 10

    def forward(self, image):
        self.last_input = image
        maps = [correlate(image, self.filters[f]) + self.biases[f] for f in range(2)]
        self.last_output = np.tanh(np.stack(maps))
        return self.last_output

    def backward(self, output_gradient):
        delta = output_gradient * (1 - self.last_output**2)
        # slip: delta = output_gradient * (1 - self.last_output) ** 2
        self.filters_grad = np.zeros(self.filters.shape)
        self.biases_grad = np.sum(delta, axis=(1, 2))
        input_gradient = np.zeros(self.last_input.shape)
        for f in range(2):
            self.filters_grad[f] = correlate(self.last_input, delta[f])
            # slip: self.filters_grad[f] = correlate(self.last_input, output_gradient[f])
            rotated = np.rot90(self.filters[f], 2)
            # slip: rotated = self.filters[f]
            # slip: rotated = np.rot90(self.filters[f])
            input_gradient += correlate(np.pad(delta[f], 2), rotated)
            # slip: input_gradient = correlate(np.pad(delta[f], 2), rotated)
        return input_gradient


def check():
    np.random.seed(8)
    return gv.check_layer(Conv2D(), np.random.randn(6, 6))
