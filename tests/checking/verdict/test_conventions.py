"""Code that is right under some course's convention never fails, and luck is never a bare pass."""

import numpy as np
import pytest

import gradviz as gv

RNG = np.random.default_rng(0)
X, W, B = RNG.normal(size=(5, 4)), RNG.normal(size=(4, 3)), RNG.normal(size=3)
Y = np.array([0.0, 1, 1, 0, 1])


def layer(*args):
    return gv.check_layer(*args, seconds=0)


def check(*args, grad):
    return gv.check(*args, grad=grad, seconds=0)


def affine(x, w, b):
    return x @ w + b, (x, w)


class Dense:
    """`keep` makes the new `dW` from the old one and the gradient."""

    def __init__(self, keep):
        self.W, self.dW, self.keep = W.copy(), np.zeros_like(W), keep

    def forward(self, x):
        self.x = x
        return x @ self.W

    def backward(self, dout):
        self.dW = self.keep(self.dW, self.x.T @ dout)
        return dout @ self.W.T


class Squares:
    def forward(self, guess, target):
        return np.mean((guess - target) ** 2)

    def backward(self, guess, target):
        return 2 * (guess - target) / guess.size


def guarded(w):
    p = 1 / (1 + np.exp(-X @ w))
    return -np.sum(Y * np.log(p + 1e-5) + (1 - Y) * np.log(1 - p + 1e-5))


def textbook(w):
    return X.T @ (1 / (1 + np.exp(-X @ w)) - Y)


def ridge(w, strength, b):
    error = X @ w + b
    return error @ error + strength * w @ w, 2 * X.T @ error + 2 * strength * w, 2 * error.sum()


def scaled(x, gain):
    return np.sum(np.tanh(x) * gain)


def scale_and_shift(x, gamma, beta):
    return x * gamma + beta


def divided(by, db_by):
    return lambda g, x, gamma: (g * gamma, (g * x).sum(0) / by, g.sum(0) / db_by)


def lookup(backward):
    return layer(lambda ids, table: table[ids], backward, np.array([2, 0]), W)


def rows_of(g, ids, start):
    np.add.at(start, ids, g)
    return start


def step(g, x, h, w):
    return g @ w.T, g, x.T @ g / len(x)


UNDECIDED = {
    "gamma and beta are exactly 1/5": lambda: layer(scale_and_shift, divided(5, 5), X, X[0], X[1]),
    "table are exactly 1/2": lambda: lookup(lambda g, ids: rows_of(g, ids, 0 * W) / 2),
    "w are exactly 1/5": lambda: layer(lambda x, h, w: x @ w + h, step, X, X[:, :3] + 1, W),
    "b are exactly 1/4": lambda: layer(
        lambda x, b: x + b, lambda g: (g, g.mean(1, keepdims=True)), X, Y[:, None]
    ),
    "another order": lambda: layer(
        affine, lambda g, cache: (cache[0].T @ g, g.sum(0), g @ cache[1].T), X, W, B
    ),
    "in the order of the arguments": lambda: check(
        lambda a, b: a @ b, B, B + 1, grad=lambda a, b: (a, b)
    ),
    "exactly 1/5": lambda: layer(Dense(lambda old, g: g / 5), X),
    "weight decay": lambda: layer(Dense(lambda old, g: g + 0.01 * W), X),
    "momentum": lambda: layer(Dense(lambda old, g: 0.9 * old + 0.1 * g), X),
    "takes the predictions": lambda: layer(Squares(), X, X + 1),
    "Given the input": lambda: layer(lambda x: np.tanh(x), lambda z: 1 - np.tanh(z) ** 2, X),
    "Given the output": lambda: layer(lambda x: np.tanh(x), lambda y: 1 - y**2, X),
    "log(p + 1e-05)": lambda: check(guarded, 2 * W[:, 0], grad=textbook),
    "right for w, b": lambda: check(ridge, W[:, 0], 0.1, 0.5, grad=True),
    "right for x and w": lambda: layer(
        lambda x, keep, w: w * x / keep,
        lambda g, x, w: (g * w / 0.8, np.sum(g * x) / 0.8),
        X,
        0.8,
        2.0,
    ),
    "others nearby": lambda: check(
        scaled, B, np.ones(3), grad=lambda x, gain: (1 - np.tanh(x) ** 2, np.tanh(x))
    ),
}

# Each is next to one of the above.
WRONG = {
    "divided by the width": lambda: layer(Dense(lambda old, g: g / 3), X),
    "by a width that x has too": lambda: layer(scale_and_shift, divided(4, 4), X, X[0], X[1]),
    "one weight of two averaged": lambda: layer(scale_and_shift, divided(1, 5), X, X[0], X[1]),
    "by the width of a table": lambda: lookup(lambda g, ids: rows_of(g, ids, 0 * W) / 3),
    "begun from a copy": lambda: lookup(lambda g, ids, table: rows_of(g, ids, table.copy())),
    "a factor with no momentum": lambda: layer(Dense(lambda old, g: old + 0.1 * g), X),
    "weights subtracted": lambda: layer(Dense(lambda old, g: g - 0.01 * W), X),
    "dout ignored": lambda: layer(lambda x: np.sin(x), lambda dout: np.cos(X), X),
    "a slip beside the guard": lambda: check(guarded, W[:, 0], grad=lambda w: 2 * textbook(w)),
    "names mixed up": lambda: check(
        lambda a, b: a @ b, B, B + 1, grad=lambda a, b: {"da": a, "db": b}
    ),
}


@pytest.mark.parametrize("words", UNDECIDED)
def test_no_verdict_where_there_are_two_readings(words):
    report = UNDECIDED[words]()
    assert report.verdict == "inconclusive" and words in report.reason


@pytest.mark.parametrize("slip", WRONG)
def test_a_slip_near_a_convention_still_fails(slip):
    assert WRONG[slip]().verdict == "fail"


def test_a_right_gradient_passes_at_ones_and_with_plain_momentum():
    def gradient(x, gain):
        return gain * (1 - np.tanh(x) ** 2), np.tanh(x)

    assert check(scaled, B, np.ones(3), grad=gradient)
    assert layer(Dense(lambda old, g: 0.9 * old + g), X)


def test_a_pass_says_what_it_leaves_open():
    dead = layer(lambda x: np.maximum(x, 0), lambda dout, x: 0 * dout, -1 - np.abs(X))
    assert dead and "that of x is all zeros" in dead.reason
    no_db = check(lambda w, b: np.sum(X @ w + b), W[:, 0], 0.5, grad=X.sum(axis=0))
    assert no_db and "No gradient was given for b" in no_db.reason


def test_every_argument_without_a_gradient_is_named_but_data_not_in_the_first_line():
    report = check(lambda v, X, y: np.sum(X @ v * y), W[:, 0], X, Y, grad=Y @ X)
    assert report and "No gradient" not in report.reason
    assert "No gradient was given for X and y." in str(report)


@pytest.mark.parametrize("gain", [np.ones(3), np.full(3, 1.0, np.float32)])
def test_a_pass_names_a_factor_of_ones_that_is_no_variable(gain):
    def forgetful(x, *rest):
        return 1 - np.tanh(x) ** 2

    def untraced(x):
        return np.sum(np.tanh(np.ndarray.copy(np.asarray(x))) * gain)

    for report in (
        check(scaled, B, gain, grad=forgetful),
        check(lambda x: scaled(x, gain), B, grad=forgetful),
        check(untraced, B, grad=forgetful),
        layer(lambda x, gain: x * gain.reshape(1, 3), lambda g: g, W, gain),
    ):
        assert report and "gain is all 1, which can hide a slip" in report.reason


def test_a_pass_is_silent_on_constants_that_hide_no_factor():
    bias, log = np.zeros(3), np.ones(5)

    def f(x):
        log[0] = 1
        return np.sum((x + bias) ** 2 * np.ones(3))

    report = check(f, B, grad=2 * B)
    assert report and "But" not in report.reason
