"""A deep binary classifier with a dict of parameters, examples in columns."""

import numpy as np

import gradviz as gv

np.random.seed(3)
X = np.random.randn(4, 7)
Y = (np.random.rand(1, 7) > 0.5) * 1.0


def model_forward(parameters):
    L = len(parameters) // 2
    memory = {"A0": X}
    for l in range(1, L + 1):
        Z = np.dot(parameters["W" + str(l)], memory["A" + str(l - 1)]) + parameters["b" + str(l)]
        memory["Z" + str(l)] = Z
        memory["A" + str(l)] = np.tanh(Z) if l < L else 1 / (1 + np.exp(-Z))
    return memory["A" + str(L)], memory


def cost_and_grads(parameters):
    AL, memory = model_forward(parameters)
    m = Y.shape[1]
    L = len(parameters) // 2
    cost = -np.sum(Y * np.log(AL) + (1 - Y) * np.log(1 - AL)) / m
    grads = {}
    dAL = -(np.divide(Y, AL) - np.divide(1 - Y, 1 - AL))
    # slip: dAL = -(np.divide(Y, AL) + np.divide(1 - Y, 1 - AL))
    dZ = dAL * AL * (1 - AL)
    for l in range(L, 0, -1):
        A_prev = memory["A" + str(l - 1)]
        grads["dW" + str(l)] = 1 / m * np.dot(dZ, A_prev.T)
        # slip: grads["dW" + str(l)] = np.dot(dZ, A_prev.T)
        grads["db" + str(l)] = 1 / m * np.sum(dZ, axis=1, keepdims=True)
        # slip: grads["db" + str(l)] = 1 / m * np.sum(dZ, keepdims=True)
        if l > 1:
            dA_prev = np.dot(parameters["W" + str(l)].T, dZ)
            # slip: dA_prev = 1 / m * np.dot(parameters["W" + str(l)].T, dZ)
            dZ = dA_prev * (1 - np.power(A_prev, 2))
            # slip: dZ = dA_prev * (1 - np.power(memory["Z" + str(l - 1)], 2))
    return cost, grads


def check():
    np.random.seed(4)
    dims = [4, 5, 3, 1]
    parameters = {}
    for l in range(1, len(dims)):
        parameters["W" + str(l)] = np.random.randn(dims[l], dims[l - 1]) * 0.6
        parameters["b" + str(l)] = np.zeros((dims[l], 1))
    return gv.check(cost_and_grads, parameters, grad=True)
