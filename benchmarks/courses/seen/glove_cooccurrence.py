"""GloVe word vectors, fitted to a list of co-occurrence counts."""

import numpy as np

import gradviz as gv

pairs = [(0, 1, 12), (0, 2, 3), (1, 2, 40), (3, 1, 7), (2, 0, 3), (3, 4, 25), (4, 1, 2)]
x_max = 20


def glove(theta, e, b_word, b_context):
    cost = 0.0
    grad_theta, grad_e = np.zeros_like(theta), np.zeros_like(e)
    grad_b_word, grad_b_context = np.zeros_like(b_word), np.zeros_like(b_context)
    for i, j, count in pairs:
        weight = min(1.0, (count / x_max) ** 0.75)
        diff = theta[i].dot(e[j]) + b_word[i] + b_context[j] - np.log(count)
        cost += weight * diff**2

        common = 2 * weight * diff
        # slip: common = 2 * weight * diff**2
        grad_theta[i] += common * e[j]
        # slip: grad_theta[i] += common * theta[j]
        grad_e[j] += common * theta[i]
        # slip: grad_e[j] = common * theta[i]
        grad_b_word[i] += common
        # slip: grad_b_word[i] += 2 * diff
        grad_b_context[j] += common
        # slip: grad_b_context[i] += common
    return cost, (grad_theta, grad_e, grad_b_word, grad_b_context)


def check():
    g = np.random.default_rng(24)
    return gv.check(
        glove,
        g.normal(size=(5, 3)),
        g.normal(size=(5, 3)),
        g.normal(size=5),
        g.normal(size=5),
        grad=True,
    )
