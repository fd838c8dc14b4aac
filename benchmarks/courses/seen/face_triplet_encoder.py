"""The triplet loss on unit-length face encodings from one shared linear map."""

import numpy as np

import gradviz as gv


def encode(W, images):
    raw = images @ W
    length = np.sqrt(np.sum(raw**2, axis=1, keepdims=True))
    return raw / length, length


def encode_backward(d_enc, enc, length, images):
    along = np.sum(d_enc * enc, axis=1, keepdims=True)
    # slip: along = np.sum(d_enc * enc)
    d_raw = (d_enc - enc * along) / length
    # slip: d_raw = (d_enc - enc * along) / length**2
    return images.T @ d_raw


def triplet_loss(W, anchor, positive, negative, alpha):
    a, len_a = encode(W, anchor)
    p, len_p = encode(W, positive)
    n, len_n = encode(W, negative)
    pos_dist = np.sum((a - p) ** 2, axis=1)
    neg_dist = np.sum((a - n) ** 2, axis=1)
    basic_loss = pos_dist - neg_dist + alpha
    loss = np.sum(np.maximum(basic_loss, 0))

    active = (basic_loss > 0).reshape(-1, 1)
    # slip: active = (pos_dist > neg_dist).reshape(-1, 1)
    da = 2 * (n - p) * active
    dp = -2 * (a - p) * active
    # slip: dp = 2 * (a - p) * active
    dn = 2 * (a - n) * active
    dW = encode_backward(da, a, len_a, anchor)
    dW += encode_backward(dp, p, len_p, positive)
    dW += encode_backward(dn, n, len_n, negative)
    # slip: dW += encode_backward(dn, n, len_p, negative)
    return loss, {"dW": dW}


def check():
    np.random.seed(22)
    return gv.check(
        triplet_loss,
        np.random.randn(5, 3),
        np.random.randn(8, 5),
        np.random.randn(8, 5),
        np.random.randn(8, 5),
        1.0,
        grad=True,
    )
