"""Word embeddings, a temporal affine layer and a softmax loss that skips padding."""

import numpy as np

import gradviz as gv

NULL = 0


def caption_loss(W_embed, W_vocab, b_vocab, captions):
    captions_in, captions_out = captions[:, :-1], captions[:, 1:]
    mask = captions_out != NULL
    N, T = captions_in.shape
    x = W_embed[captions_in]
    x_flat = x.reshape(N * T, -1)
    scores = x_flat.dot(W_vocab) + b_vocab
    probs = np.exp(scores - scores.max(axis=1, keepdims=True))
    probs /= probs.sum(axis=1, keepdims=True)
    y_flat, mask_flat = captions_out.reshape(N * T), mask.reshape(N * T)
    loss = -np.sum(mask_flat * np.log(probs[np.arange(N * T), y_flat])) / N

    dscores = probs.copy()
    dscores[np.arange(N * T), y_flat] -= 1
    dscores /= N
    # slip: dscores /= N * T
    dscores *= mask_flat[:, None]
    # slip: dscores *= (captions_in != NULL).reshape(-1, 1)
    dW_vocab = x_flat.T.dot(dscores)
    db_vocab = dscores.sum(axis=0)
    dx = dscores.dot(W_vocab.T).reshape(N, T, -1)
    # slip: dx = W_vocab.dot(dscores.T).reshape(N, T, -1)
    dW_embed = np.zeros_like(W_embed)
    np.add.at(dW_embed, captions_in, dx)
    # slip: dW_embed[captions_in] += dx
    # slip: np.add.at(dW_embed, captions_out, dx)
    return loss, (dW_embed, dW_vocab, db_vocab)


def check():
    rng = np.random.default_rng(12)
    captions = np.array([[1, 3, 4, 3, 2], [1, 5, 2, 0, 0], [1, 4, 5, 2, 0]])
    W_embed, W_vocab = rng.normal(size=(6, 3)), rng.normal(size=(3, 6))
    return gv.check(caption_loss, W_embed, W_vocab, rng.normal(size=6), captions, grad=True)
