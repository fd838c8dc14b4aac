"""A recurrent network as a step function and a loop over it, with a batch of sequences in rows."""

import numpy as np

import gradviz as gv


def step_forward(x, before, U, V, c):
    after = np.tanh(x @ U + before @ V + c)
    return after, (x, before, after, U, V)


def step_backward(dafter, memo):
    x, before, after, U, V = memo
    # slip: x, after, before, U, V = memo
    dinner = dafter * (1 - after * after)
    # slip: dinner = dafter * (1 - before * before)
    # slip: dinner = 1 - after * after
    dx = dinner @ U.T
    # slip: dx = dafter @ U.T
    dbefore = dinner @ V.T
    # slip: dbefore = dinner @ V
    dU = x.T @ dinner
    dV = before.T @ dinner
    # slip: dV = after.T @ dinner
    # slip: dV = dinner.T @ before
    return dx, dbefore, dU, dV, dinner.sum(axis=0)


def sequence_forward(xs, start, U, V, c):
    states, memos, state = [], [], start
    for t in range(xs.shape[1]):
        state, memo = step_forward(xs[:, t], state, U, V, c)
        states.append(state)
        memos.append(memo)
    return np.stack(states, axis=1), memos


def sequence_backward(dstates, memos):
    N, steps, H = dstates.shape
    D = memos[0][0].shape[1]
    dxs, dU, dV, dc = np.zeros((N, steps, D)), np.zeros((D, H)), np.zeros((H, H)), np.zeros(H)
    carry = np.zeros((N, H))
    # slip: carry = dstates[:, -1]
    for t in reversed(range(steps)):
        total = dstates[:, t] + carry
        # slip: total = dstates[:, t]
        # slip: total = dstates[:, -1] + carry
        dxs[:, t], carry, dU_t, dV_t, dc_t = step_backward(total, memos[t])
        dU += dU_t
        # slip: dU = dU_t
        dV += dV_t
        dc += dc_t
        # slip: dc += dc_t / steps
    return dxs, carry, dU, dV, dc


def check():
    rng = np.random.default_rng(15)
    shapes = [(3, 6, 4), (3, 5), (4, 5), (5, 5), (5,)]
    arrays = [rng.normal(0, 0.5, shape) for shape in shapes]
    return gv.check_layer(sequence_forward, sequence_backward, *arrays)
