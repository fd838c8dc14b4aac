"""Layer norm with a dict for a cache, in the manner of Michigan EECS 498."""

import numpy as np

import gradviz as gv


def ln_forward(x, scale, shift):
    mu = x.mean(axis=1, keepdims=True)
    var = ((x - mu) ** 2).mean(axis=1, keepdims=True) + 1e-5
    xhat = (x - mu) / np.sqrt(var)
    return scale * xhat + shift, {"x": x, "mu": mu, "var": var, "xhat": xhat, "scale": scale}


def ln_backward(grad_out, cache):
    x, mu, var = cache["x"], cache["mu"], cache["var"]
    D = x.shape[1]
    grad_shift = grad_out.sum(axis=0)
    grad_scale = (grad_out * cache["xhat"]).sum(axis=0)
    # slip: grad_scale = (grad_out * cache["x"]).sum(axis=0)
    grad_xhat = grad_out * cache["scale"]
    grad_var = -0.5 * (grad_xhat * (x - mu)).sum(axis=1, keepdims=True) * var**-1.5
    # slip: grad_var = -0.5 * (grad_xhat * (x - mu)).sum(axis=1, keepdims=True) * var**-0.5
    grad_mu = -(grad_xhat / np.sqrt(var)).sum(axis=1, keepdims=True)
    # slip: grad_mu = -(grad_xhat / np.sqrt(var)).sum(axis=0, keepdims=True)
    grad_x = grad_xhat / np.sqrt(var)
    # slip: grad_x = grad_out / np.sqrt(var)
    grad_x += grad_var * 2 * (x - mu) / D
    # slip: grad_x += grad_var * 2 * (x - mu) / (D - 1)
    grad_x += grad_mu / D
    return grad_x, grad_scale, grad_shift


def check():
    rng = np.random.default_rng(8)

    def draw(*shape):
        return 0.7 * rng.standard_normal(shape)

    return gv.check_layer(ln_forward, ln_backward, draw(3, 5), 1 + draw(5), draw(5))
