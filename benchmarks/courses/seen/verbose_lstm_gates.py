"""One LSTM step with long names, so that I can follow it; examples are columns."""

import numpy as np

import gradviz as gv


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def sigmoid_slope(activation):
    return activation * (1 - activation)


def step_forward(x, old_hidden, old_cell, weights, bias):
    n = old_hidden.shape[0]
    stacked = np.vstack((old_hidden, x))
    scores = np.matmul(weights, stacked) + bias
    forget_gate = sigmoid(scores[:n])
    input_gate = sigmoid(scores[n : 2 * n])
    output_gate = sigmoid(scores[2 * n : 3 * n])
    candidate = np.tanh(scores[3 * n :])
    new_cell = forget_gate * old_cell + input_gate * candidate
    new_hidden = output_gate * np.tanh(new_cell)
    gates = (forget_gate, input_gate, output_gate, candidate)
    return new_hidden, new_cell, (stacked, old_cell, new_cell, weights, gates)


def step_backward(d_hidden, d_cell, cache):
    stacked, old_cell, new_cell, weights, gates = cache
    forget_gate, input_gate, output_gate, candidate = gates
    n = d_hidden.shape[0]
    squashed_cell = np.tanh(new_cell)
    d_output_gate = d_hidden * squashed_cell
    d_squashed_cell = d_hidden * output_gate
    d_cell_total = d_cell + d_squashed_cell * (1 - squashed_cell**2)
    # slip: d_cell_total = (d_cell + d_squashed_cell) * (1 - squashed_cell**2)
    d_forget_gate = d_cell_total * old_cell
    # slip: d_forget_gate = d_cell_total * new_cell
    d_input_gate = d_cell_total * candidate
    d_candidate = d_cell_total * input_gate
    d_old_cell = d_cell_total * forget_gate
    # slip: d_old_cell = d_cell * forget_gate
    d_f = d_forget_gate * sigmoid_slope(forget_gate)
    d_i = d_input_gate * sigmoid_slope(input_gate)
    d_o = d_output_gate * sigmoid_slope(output_gate)
    d_g = d_candidate * (1 - candidate**2)
    # slip: d_g = d_candidate * sigmoid_slope(candidate)
    d_scores = np.vstack((d_f, d_i, d_o, d_g))
    # slip: d_scores = np.vstack((d_i, d_f, d_o, d_g))
    d_weights = np.matmul(d_scores, stacked.T)
    d_bias = np.sum(d_scores, axis=1, keepdims=True)
    d_stacked = np.matmul(weights.T, d_scores)
    d_old_hidden = d_stacked[:n]
    d_x = d_stacked[n:]
    return d_x, d_old_hidden, d_old_cell, d_weights, d_bias


def check():
    np.random.seed(11)
    x = np.random.randn(2, 4)
    hidden = np.random.randn(3, 4)
    cell = np.random.randn(3, 4)
    weights = 0.5 * np.random.randn(12, 5)
    bias = 0.5 * np.random.randn(12, 1)
    return gv.check_layer(step_forward, step_backward, x, hidden, cell, weights, bias)
