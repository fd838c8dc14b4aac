"""Convolution, sigmoid and mean pooling of one image, after the UFLDL tutorial."""

import numpy as np

import gradviz as gv


def corr2d(image, kernel):
    k = kernel.shape[0]
    n = image.shape[0] - k + 1
    out = np.zeros((n, n))
    for r in range(n):
        for c in range(n):
            out[r, c] = np.sum(image[r : r + k, c : c + k] * kernel)
    return out


def cnnForward(image, Wc, bc):
    activations = 1 / (1 + np.exp(-(corr2d(image, Wc) + bc)))
    pooled = activations.reshape(2, 2, 2, 2).mean(axis=(1, 3))
    return pooled, (image, Wc, activations)


def cnnBackward(deltaPool, cache):
    image, Wc, activations = cache
    upsampled = np.kron(deltaPool, np.ones((2, 2))) / 4
    # slip: upsampled = np.kron(np.ones((2, 2)), deltaPool) / 4
    # slip: upsampled = np.kron(deltaPool, np.ones((2, 2))) / 2
    deltaConv = upsampled * activations * (1 - activations)
    WcGrad = corr2d(image, deltaConv)
    # slip: WcGrad = corr2d(image, np.rot90(deltaConv, 2))
    bcGrad = np.array([deltaConv.sum()])
    # slip: bcGrad = np.array([upsampled.sum()])
    flipped = np.rot90(Wc, 2)
    # slip: flipped = Wc.T
    imageGrad = corr2d(np.pad(deltaConv, 2), flipped)
    return imageGrad, WcGrad, bcGrad


def check():
    rng = np.random.default_rng(11)

    def init(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(cnnForward, cnnBackward, init(6, 6), init(3, 3), init(1))
