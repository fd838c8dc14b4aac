"""The style-transfer objective: content, Gram-matrix and total-variation losses."""

import numpy as np

import gradviz as gv

CONTENT_WEIGHT, STYLE_WEIGHT, TV_WEIGHT = 0.5, 4.0, 0.05


def gram_matrix(features):
    C, H, W = features.shape
    F = features.reshape(C, H * W)
    return F @ F.T / (C * H * W)


def total_loss(img, content, style_gram):
    content_loss = CONTENT_WEIGHT * np.sum((img - content) ** 2)
    style_loss = STYLE_WEIGHT * np.sum((gram_matrix(img) - style_gram) ** 2)
    tv = np.sum((img[:, 1:] - img[:, :-1]) ** 2) + np.sum((img[:, :, 1:] - img[:, :, :-1]) ** 2)
    return content_loss + style_loss + TV_WEIGHT * tv


def image_grad(img, content, style_gram):
    C, H, W = img.shape
    dimg = 2 * CONTENT_WEIGHT * (img - content)
    # slip: dimg = CONTENT_WEIGHT * (img - content)
    dG = 2 * STYLE_WEIGHT * (gram_matrix(img) - style_gram) / (C * H * W)
    # slip: dG = 2 * STYLE_WEIGHT * (gram_matrix(img) - style_gram) / C * H * W
    dF = (dG + dG.T) @ img.reshape(C, -1)
    # slip: dF = dG @ img.reshape(C, -1)
    dimg += dF.reshape(C, H, W)
    dvert = 2 * TV_WEIGHT * (img[:, 1:] - img[:, :-1])
    dimg[:, 1:] += dvert
    dimg[:, :-1] -= dvert
    # slip: dimg[:, :-1] += dvert
    dhoriz = 2 * TV_WEIGHT * (img[:, :, 1:] - img[:, :, :-1])
    dimg[:, :, 1:] += dhoriz
    dimg[:, :, :-1] -= dhoriz
    # slip: dimg[:, :, 1:] -= dhoriz
    return dimg


def check():
    img, content, style = np.random.default_rng(24).normal(size=(3, 3, 4, 5))
    gram = gram_matrix(style)
    return gv.check(
        lambda x: total_loss(x, content, gram), img, grad=lambda x: image_grad(x, content, gram)
    )
