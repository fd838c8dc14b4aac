"""A sigmoid network for XOR with squared error."""

import numpy as np

import gradviz as gv

inputs = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
expected = np.array([[0.0], [1.0], [1.0], [0.0]])


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def sigmoid_derivative(s):
    return s * (1 - s)
    # slip: return sigmoid(s) * (1 - sigmoid(s))


def total_error(syn0, bias0, syn1):
    layer1 = sigmoid(np.dot(inputs, syn0) + bias0)
    layer2 = sigmoid(np.dot(layer1, syn1))
    return 0.5 * np.sum((expected - layer2) ** 2)


def backprop(syn0, bias0, syn1):
    layer1 = sigmoid(np.dot(inputs, syn0) + bias0)
    layer2 = sigmoid(np.dot(layer1, syn1))
    layer2_error = layer2 - expected
    # slip: layer2_error = expected - layer2
    layer2_delta = layer2_error * sigmoid_derivative(layer2)
    layer1_error = layer2_delta.dot(syn1.T)
    # slip: layer1_error = layer2_error.dot(syn1.T)
    layer1_delta = layer1_error * sigmoid_derivative(layer1)
    # slip: layer1_delta = layer1_error * sigmoid_derivative(layer2)
    syn1_change = layer1.T.dot(layer2_delta)
    syn0_change = inputs.T.dot(layer1_delta)
    bias0_change = np.sum(layer1_delta, axis=0, keepdims=True)
    # slip: bias0_change = np.mean(layer1_delta, axis=0, keepdims=True)
    return syn0_change, bias0_change, syn1_change


def check():
    np.random.seed(2)
    syn0 = 2 * np.random.random((2, 3)) - 1
    bias0 = np.random.random((1, 3))
    syn1 = 2 * np.random.random((3, 1)) - 1
    return gv.check(total_error, syn0, bias0, syn1, grad=backprop)
