"""The content and style costs of style transfer, by the generated activations."""

import numpy as np

import gradviz as gv

alpha, beta = 10, 40


def total_cost(a_G, a_C, a_S):
    n_H, n_W, n_C = a_G.shape
    J_content = np.sum((a_C - a_G) ** 2) / (4 * n_H * n_W * n_C)
    S = a_S.reshape(n_H * n_W, n_C).T
    F = a_G.reshape(n_H * n_W, n_C).T
    GS = S @ S.T
    GG = F @ F.T
    J_style = np.sum((GS - GG) ** 2) / (4 * n_C**2 * (n_H * n_W) ** 2)
    return alpha * J_content + beta * J_style, (F, GS, GG)


def total_cost_backward(a_G, a_C, cache):
    F, GS, GG = cache
    n_H, n_W, n_C = a_G.shape
    d_content = (a_G - a_C) / (2 * n_H * n_W * n_C)
    # slip: d_content = (a_C - a_G) / (2 * n_H * n_W * n_C)
    dGG = (GG - GS) / (2 * n_C**2 * (n_H * n_W) ** 2)
    # slip: dGG = (GG - GS) / (2 * n_C**2 * n_H * n_W**2)
    dF = (dGG + dGG.T) @ F
    # slip: dF = dGG @ F
    d_style = dF.T.reshape(n_H, n_W, n_C)
    # slip: d_style = dF.reshape(n_H, n_W, n_C)
    da_G = alpha * d_content + beta * d_style
    # slip: da_G = d_content + d_style
    return {"da_G": da_G}


def check():
    np.random.seed(23)
    return gv.check(
        total_cost,
        np.random.randn(3, 4, 2),
        np.random.randn(3, 4, 2),
        np.random.randn(3, 4, 2),
        grad=total_cost_backward,
    )
