"""Models that learn give no finding, at the start or after training."""

import numpy as np
import pytest

import gradviz as gv
from gradviz import nn


def classifier(activation, *hidden):
    def build(rng):
        X, y = nn.spiral(90, rng=rng)
        model = nn.MLP(2, *hidden, 3, activation=activation, rng=rng)
        return model.parameters(), lambda: nn.cross_entropy(model(X), y)

    return build


def regression(rng):
    x, y = nn.noisy_sine(60, rng=rng)
    x, y = x.reshape(-1, 1), y.reshape(-1, 1)
    model = nn.MLP(1, 16, 16, 1, activation="tanh", rng=rng)
    return model.parameters(), lambda: nn.mse_loss(model(x), y)


def normalised(rng):
    X, y = nn.moons(64, rng=rng)
    model = nn.Sequential(
        *(nn.Linear(2, 32, rng=rng), nn.BatchNorm(32), nn.ReLU(), nn.Dropout(0.1, rng=rng)),
        *(nn.Linear(32, 32, rng=rng), nn.LayerNorm(32), nn.GELU(), nn.Linear(32, 1, rng=rng)),
    )
    return model.parameters(), lambda: nn.binary_cross_entropy_with_logits(model(X)[:, 0], y)


def convolution(rng):
    y = np.arange(16) % 2
    images = rng.normal(size=(16, 1, 6, 6)) + y[:, None, None, None] * np.eye(6)
    model = nn.Sequential(
        *(nn.Conv2d(1, 4, 3, rng=rng), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(16, 2, rng=rng)),
    )
    return model.parameters(), lambda: nn.cross_entropy(model(images), y)


def recurrent(kind):
    def build(rng):
        x = rng.normal(size=(8, 12, 1))
        cell, head = kind(1, 8, rng=rng), nn.Linear(8, 1, rng=rng)

        def loss():
            cell.reset_state()
            outputs = [head(cell(step)) for step in x]
            return nn.mse_loss(gv.stack(outputs), 0.3 * x.cumsum(axis=0))

        return [*cell.parameters(), *head.parameters()], loss

    return build


def logistic_by_hand(rng):
    X = rng.normal(size=(50, 2))
    y = (X[:, 0] > 0) * 1.0
    X[:, 0] += 40 * y - 20  # far apart, so that it ends up sure of every sample
    w = gv.param(np.zeros(2))

    def loss():
        p = np.clip(1 / (1 + np.exp(-(X @ w))), 1e-3, 1 - 1e-3)
        return -(y * np.log(p) + (1 - y) * np.log(1 - p)).mean()

    return [w], loss


def xor_of_scalars(rng):
    params = [gv.param(value) for value in rng.uniform(-1, 1, 17)]

    def predict(a, b):
        units = [params[k : k + 4] for k in range(0, 16, 4)]
        return (sum(v * (p * a + q * b + c).tanh() for p, q, c, v in units) + params[16]).tanh()

    cases = [(-1, -1), (-1, 1), (1, -1), (1, 1)]
    return params, lambda: sum((predict(a, b) + a * b) ** 2 for a, b in cases)


def svm(rng):
    X = rng.normal(size=(30, 2))
    y = np.sign(X[:, 0])
    X[:, 0] += y
    w = gv.param(np.zeros(2))
    return [w], lambda: np.maximum(0, 1 - y * (X @ w)).mean()


MODELS = {
    "relu": classifier("relu", 32, 32),
    "deep relu": classifier("relu", *[16] * 6),
    "tanh": classifier("tanh", 16, 16),
    "sigmoid": classifier("sigmoid", 16, 16),
    "regression": regression,
    "normalised": normalised,
    "convolution": convolution,
    "rnn": recurrent(nn.RNN),
    "lstm": recurrent(nn.LSTM),
    "logistic by hand": logistic_by_hand,
    "xor of scalars": xor_of_scalars,
    "svm": svm,
}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_that_learns_gives_no_finding(name, seed):
    params, loss_of = MODELS[name](np.random.default_rng(seed))
    params = list(params)
    optimizer, first = nn.Adam(params, lr=0.02), loss_of()
    assert gv.diagnose(first, wrt=params) == []
    for _ in range(250):
        optimizer.zero_grad()
        loss = loss_of().backward()
        optimizer.step()
    assert loss.item() < 0.6 * first.item()
    assert gv.diagnose(loss, wrt=params) == []
    assert gv.diagnose(loss_of) == []


RNG = np.random.default_rng(2)
DATA, TOKENS = RNG.normal(size=(12, 6)), RNG.integers(6, size=(12, 3))


def drawn(*shape):
    return RNG.normal(size=shape) / np.sqrt(shape[-2])


def residual(inner, outer):
    h = DATA
    for A, B in zip(inner, outer, strict=True):
        h = h + gv.relu(h @ A) @ B
    return h


def recurrence(U, W):
    h = np.zeros(6)
    for x in DATA:
        h = np.tanh(x @ U + h @ W)
    return h


def attention(Q, K, V):
    return gv.softmax(DATA @ Q @ (DATA @ K).T / 6**0.5) @ DATA @ V


# Many start some weights at 0 or at one value, in a way that does no harm.
STARTS = {
    "softmax regression": (lambda W: gv.softmax(DATA @ W), np.zeros((6, 6))),
    "head of zeros": (lambda A, B: gv.relu(DATA @ A) @ B, drawn(6, 9), np.zeros((9, 6))),
    "residual, zeros last": (residual, drawn(8, 6, 6), np.zeros((8, 6, 6))),
    "low-rank adapter": (lambda A, B: np.tanh(DATA + DATA @ A @ B), drawn(6, 2), np.zeros((2, 6))),
    "identity recurrence": (recurrence, drawn(6, 6), np.eye(6)),
    "no recurrence yet": (recurrence, drawn(6, 6), np.zeros((6, 6))),
    "gate of zeros": (
        lambda G, A, B: gv.sigmoid(DATA @ G) * np.tanh(DATA @ A) @ B,
        *(np.zeros((6, 6)), drawn(6, 6), drawn(6, 6)),
    ),
    "uniform attention": (attention, np.zeros((6, 6)), drawn(6, 6), drawn(6, 6)),
    "tied autoencoder": (lambda W: gv.sigmoid(DATA @ W) @ W.T, drawn(6, 3)),
    "embeddings": (lambda E, W: np.tanh(E[TOKENS].reshape(12, -1)) @ W, drawn(6, 2), drawn(6, 6)),
}


@pytest.mark.parametrize("name", STARTS)
def test_a_sound_start_gives_no_finding(name):
    model, *start = STARTS[name]
    assert gv.diagnose(lambda weights: ((model(*weights) - DATA[::-1]) ** 2).mean(), start) == []


@pytest.mark.parametrize("name", ["relu", "tanh", "sigmoid", "clip", "maximum", "div"])
def test_a_users_operation_is_not_taken_for_the_built_in_of_its_name(name):
    mine = gv.defop(name, lambda x: x - 50, lambda g, out, x: g)
    assert gv.diagnose(lambda x: mine(x).sum(), np.full(40, 50.0)) == []
    assert gv.diagnose(lambda x: mine(x).sum(), np.zeros(40)) == []
