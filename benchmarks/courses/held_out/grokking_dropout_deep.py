"""Three layers with inverted dropout and layer_k_delta names (after Trask)."""

import numpy as np

import gradviz as gv


def train_step(weights_0_1, weights_1_2, weights_2_3, layer_0, goal, mask):
    keep = 0.75
    layer_1 = np.maximum(layer_0.dot(weights_0_1), 0) * mask / keep
    layer_2 = np.tanh(layer_1.dot(weights_1_2))
    layer_3 = layer_2.dot(weights_2_3)
    error = np.sum((layer_3 - goal) ** 2)

    layer_3_delta = 2 * (layer_3 - goal)
    # slip: layer_3_delta = layer_3 - goal
    layer_2_delta = layer_3_delta.dot(weights_2_3.T) * (1 - layer_2**2)
    # slip: layer_2_delta = layer_3_delta.dot(weights_2_3.T) * (1 - layer_1**2)
    layer_1_delta = layer_2_delta.dot(weights_1_2.T) * (layer_1 > 0)
    # slip: layer_1_delta = layer_2_delta.dot(weights_1_2.T) * layer_1
    layer_1_delta *= mask / keep
    # slip: layer_1_delta *= mask
    change_2_3 = layer_2.T.dot(layer_3_delta)
    change_1_2 = layer_1.T.dot(layer_2_delta)
    # slip: change_1_2 = layer_1.T.dot(layer_1_delta)
    change_0_1 = layer_0.T.dot(layer_1_delta)
    return error, (change_0_1, change_1_2, change_2_3, None, None, None)


def check():
    rng = np.random.default_rng(29)
    weights = [
        0.5 * rng.normal(size=(3, 5)),
        0.5 * rng.normal(size=(5, 5)),
        0.5 * rng.normal(size=(5, 2)),
    ]
    mask = rng.random((6, 5)) < 0.75
    return gv.check(
        train_step, *weights, rng.normal(size=(6, 3)), rng.normal(size=(6, 2)), mask, grad=True
    )
