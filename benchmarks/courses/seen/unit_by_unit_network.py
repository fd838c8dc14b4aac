"""One example through a sigmoid network, one neuron at a time, like in my Java class."""

import numpy as np

import gradviz as gv


def squash(value):
    return 1.0 / (1.0 + np.exp(-value))


def trainExample(hiddenWeights, outputWeights, inputs, targets):
    numHidden, numInputs = hiddenWeights.shape
    numOutputs = len(targets)
    hidden = []
    for j in range(numHidden):
        total = 0.0
        for i in range(numInputs):
            total = total + hiddenWeights[j][i] * inputs[i]
        hidden.append(squash(total))
    outputs = []
    error = 0.0
    for k in range(numOutputs):
        total = 0.0
        for j in range(numHidden):
            total = total + outputWeights[k][j] * hidden[j]
        outputs.append(squash(total))
        error = error + 0.5 * (targets[k] - outputs[k]) ** 2

    outputDelta = [0.0] * numOutputs
    outputGrad = np.zeros((numOutputs, numHidden))
    for k in range(numOutputs):
        difference = outputs[k] - targets[k]
        # slip: difference = targets[k] - outputs[k]
        outputDelta[k] = difference * outputs[k] * (1 - outputs[k])
        for j in range(numHidden):
            outputGrad[k][j] = outputDelta[k] * hidden[j]
            # slip: outputGrad[k][j] = outputDelta[k] * hidden[k]
    hiddenGrad = np.zeros((numHidden, numInputs))
    for j in range(numHidden):
        blame = 0.0
        for k in range(numOutputs):
            blame = blame + outputDelta[k] * outputWeights[k][j]
            # slip: blame = outputDelta[k] * outputWeights[k][j]
        hiddenDelta = blame * hidden[j] * (1 - hidden[j])
        # slip: hiddenDelta = blame * squash(hidden[j]) * (1 - squash(hidden[j]))
        for i in range(numInputs):
            # slip: for i in range(1, numInputs):
            hiddenGrad[j][i] = hiddenDelta * inputs[i]
    return error, (hiddenGrad, outputGrad, None, None)


def check():
    np.random.seed(3)
    hiddenWeights = np.random.uniform(-1, 1, (4, 3))
    outputWeights = np.random.uniform(-1, 1, (2, 4))
    inputs = np.array([0.35, 0.9, -0.6])
    targets = np.array([0.01, 0.99])
    return gv.check(trainExample, hiddenWeights, outputWeights, inputs, targets, grad=True)
