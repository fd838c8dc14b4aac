"""Matrix factorisation with biases on observed ratings, as in EPFL CS-433."""

import numpy as np

import gradviz as gv


def predict(user_f, item_f, user_b, item_b):
    return user_f.T @ item_f + user_b[:, None] + item_b[None, :] + 3.0


def rmse_loss(user_f, item_f, user_b, item_b, ratings):
    seen = ratings > 0
    e = (predict(user_f, item_f, user_b, item_b) - ratings) * seen
    rmse = np.sqrt(np.sum(e**2) / seen.sum())
    return rmse + 0.1 * np.sum(user_f**2) + 0.3 * np.sum(item_f**2)


def compute_gradient(user_f, item_f, user_b, item_b, ratings):
    seen = ratings > 0
    e = (predict(user_f, item_f, user_b, item_b) - ratings) * seen
    # slip: e = predict(user_f, item_f, user_b, item_b) - ratings
    rmse = np.sqrt(np.sum(e**2) / seen.sum())
    g = e / (seen.sum() * rmse)
    # slip: g = e / (2 * seen.sum() * rmse)
    g_user = item_f @ g.T + 0.2 * user_f
    # slip: g_user = item_f @ g.T - 0.2 * user_f
    g_item = user_f @ g + 0.6 * item_f
    # slip: g_item = user_f @ g + 0.2 * item_f
    g_user_b = g.sum(axis=1)
    # slip: g_user_b = g.sum(axis=0)
    g_item_b = g.sum(axis=0)
    return {"user_f": g_user, "item_f": g_item, "user_b": g_user_b, "item_b": g_item_b}


def check():
    rng = np.random.default_rng(27)

    def init(*shape):
        return 0.7 * rng.standard_normal(shape)

    ratings = np.array([[5, 0, 3, 1], [0, 4, 0, 2], [1, 0, 5, 0], [2, 3, 0, 4]])
    return gv.check(
        rmse_loss, init(2, 4), init(2, 4), init(4), init(4), ratings, grad=compute_gradient
    )
