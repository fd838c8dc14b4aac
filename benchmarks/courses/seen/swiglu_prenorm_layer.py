"""Pre-norm transformer feed-forward block with layer norm and SwiGLU."""

import numpy as np

import gradviz as gv


def ln_fwd(x, gain, shift):
    mu = x.mean(-1, keepdims=True)
    rstd = (x.var(-1, keepdims=True) + 1e-5) ** -0.5
    norm = (x - mu) * rstd
    return norm * gain + shift, (norm, rstd, gain)


def ln_bwd(dy, cache):
    norm, rstd, gain = cache
    dgain = (dy * norm).sum((0, 1))
    # slip: dgain = (dy * norm * gain).sum((0, 1))
    dn = dy * gain
    dx = dn - dn.mean(-1, keepdims=True) - norm * (dn * norm).mean(-1, keepdims=True)
    # slip: dx = dn - dn.mean(-1, keepdims=True) - norm * (dn * norm).sum(-1, keepdims=True)
    return dx * rstd, dgain, dy.sum((0, 1))


def silu(a):
    return a / (1 + np.exp(-a))


def silu_prime(a):
    s = 1 / (1 + np.exp(-a))
    return s + a * s * (1 - s)
    # slip: return s + s * (1 - s)


def matmul_bwd(dy, x, w):
    return dy @ w.T, np.einsum("bti,bto->io", x, dy)


def block_fwd(x, gain, shift, w_gate, w_up, w_down):
    h, ln_cache = ln_fwd(x, gain, shift)
    gate, up = h @ w_gate, h @ w_up
    mixed = silu(gate) * up
    return x + mixed @ w_down, (h, gate, up, mixed, w_gate, w_up, w_down, ln_cache)


def block_bwd(dout, cache):
    h, gate, up, mixed, w_gate, w_up, w_down, ln_cache = cache
    dmixed, dw_down = matmul_bwd(dout, mixed, w_down)
    dgate = dmixed * up * silu_prime(gate)
    dup = dmixed * silu(gate)
    # slip: dup = dmixed * gate
    dh_gate, dw_gate = matmul_bwd(dgate, h, w_gate)
    dh_up, dw_up = matmul_bwd(dup, h, w_up)
    # slip: dh_up, dw_up = matmul_bwd(dup, h, w_gate)
    dx, dgain, dshift = ln_bwd(dh_gate + dh_up, ln_cache)
    return dout + dx, dgain, dshift, dw_gate, dw_up, dw_down


def check():
    rng = np.random.default_rng(17)
    shapes = [(2, 3, 4), (4,), (4,), (4, 5), (4, 5), (5, 4)]
    return gv.check_layer(block_fwd, block_bwd, *[0.7 * rng.normal(size=s) for s in shapes])
