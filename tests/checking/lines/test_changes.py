"""The search runs the user's code with lines changed. That must do no harm, and mislead no one."""

import itertools

import numpy as np
import pytest

import gradviz as gv
from benchmarks import weights
from benchmarks.courses import Variant, variants
from gradviz.checking.lines import search
from gradviz.checking.lines.weighing.weights import WEIGHTS

RNG = np.random.default_rng(0)
V, X, W = RNG.normal(size=3), RNG.normal(size=(5, 3)), RNG.normal(size=(3, 2))


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """The search gives up after a time, and these tests must hold on a slow machine too."""
    monkeypatch.setattr(search, "_SECONDS", 4)
    monkeypatch.setattr(search, "_FOR_PLAINNESS", 1)


def words(report):
    return " ".join(str(report).split())


def test_an_argument_may_have_any_name():
    def forward(x, f):
        return f * np.tanh(x), (x, f)

    def backward(dout, cache):
        x, f = cache
        return dout * f * (1 - np.tanh(x))

    culprit = gv.check_layer(forward, backward, X, 3).culprit
    assert culprit.cure == "return dout * f * (1 - np.tanh(x) ** 2)"


def test_no_change_writes_to_anything_else():
    class Layer:
        def forward(self, x):
            self.x = x
            return np.sin(x) * np.exp(x)

        def backward(self, dout):
            self.shape = dout.shape
            self.sum = dout * (np.arctan(self.x) + 0.37)  # no change cures it, so all are tried
            return self.sum.reshape(self.shape)

    before = dict(vars(np))
    assert gv.check_layer(Layer(), X).verdict == "fail"
    assert all(vars(np)[name] is value for name, value in before.items())


def test_no_change_runs_code_that_the_user_switched_off(tmp_path):
    verbose, file = False, tmp_path / "log.npy"

    def cost(x):
        slope = np.arctan(x) + 0.37
        if verbose:
            slope = np.save(file, slope)
        return np.sum(np.sin(x) * np.exp(x)), slope

    assert gv.check(cost, V, grad=True, seconds=0).verdict == "fail"
    assert not file.exists()


def test_a_change_that_would_never_end_is_stopped():
    def cost(x):
        rows, slopes = [np.r_[1.0, x], np.r_[2.0, x]], [np.zeros(4)]
        for row in rows:  # over `slopes`, this loop has no end
            slopes.append(np.arctan(X[0, 0] * row) + 0.37)
        return np.sum(np.sin(x) * np.exp(x)), np.sum(slopes, axis=0)[1:]

    assert gv.check(cost, V, grad=True, seconds=0).verdict == "fail"


def test_a_loop_over_what_has_no_end_is_followed():
    def cost(x):
        slope = np.zeros(3)
        for k in itertools.count():
            slope[k] = np.sin(x[k])
            if k == 2:
                break
        return np.sum(np.sin(x)), slope

    assert gv.check(cost, V, grad=True, seconds=0).culprit.cure == "slope[k] = np.cos(x[k])"


def test_a_line_may_borrow_from_the_forward_pass():
    def cost(x):
        return np.sum(np.where(np.abs(x - 0.2) <= 0.5, x**2, 3 * x))

    def gradient(x):
        inside = x - 0.2 <= 0.5
        return np.where(inside, 2 * x, 3)

    culprit = gv.check(cost, np.array([-1.0, 0.1, 2.0]), grad=gradient, seconds=0).culprit
    assert culprit.cure == "inside = np.abs(x - 0.2) <= 0.5"


def test_a_loop_that_never_reaches_a_gradient():
    def cost(parts):
        slopes = [np.zeros(3) for _ in parts]
        for k in range(1, len(parts)):
            slopes[k] = np.cos(parts[k])
        return sum(np.sum(np.sin(part) * 1.0) for part in parts), slopes

    culprit = gv.check(cost, [V, 2 * V], grad=True, seconds=0).culprit
    assert culprit.cure == "for k in range(len(parts)):"


def test_the_plainest_cure_is_given_and_a_size_in_it_is_doubted():
    def cost(w):
        return np.mean((X @ w) ** 2)

    def gradient(w):
        m = X.shape[0]
        total = 2 * X.T @ (X @ w)
        return total * m

    report = gv.check(cost, V, grad=gradient, seconds=0)
    assert report.culprit.cure == "return total / m"
    assert "these sizes" not in words(report)

    def undivided(w):
        return 2 * X.T @ (X @ w)

    text = words(gv.check(cost, V, grad=undivided))
    assert "/ X.shape[0]` (tested only with arrays of these sizes)" in text


def test_another_line_that_a_change_cures_is_mentioned(monkeypatch):
    monkeypatch.setattr(search, "_POSSIBLE", 0.001)

    def backward(dout, cache):
        x, w = cache  # noqa: RUF059
        slope = np.cos(x)
        dx = dout * slope
        return dx, dout * np.sin(x)

    report = gv.check_layer(lambda x, w: (w * np.sin(x), (x, w)), backward, V, X[0])
    text = words(report)  # the factor may go on either line
    assert "`dx = dout * slope * w`" in text and "`slope = np.cos(x) * w`" in text
    assert "makes the gradient right" in text


def test_a_slip_that_a_later_one_hides_is_not_marked_right():
    source = (
        "import numpy as np, gradviz as gv\n"
        "def f(x):\n"
        "    h = np.tanh(x)\n"
        "    loss = np.sum(np.sin(h) * np.exp(h))\n"
        "    dh = np.arctan(h) + 0.37\n"
        "    dx = dh * (0.61 - np.cosh(h))\n"
        "    return loss, dx\n"
        "def check():\n"
        "    return gv.check(f, np.array([0.3, -1.2, 0.8]), grad=True, seconds=0)\n"
    )
    statuses = {step.name: step.status for step in Variant("two", source).check().steps}
    assert statuses.keys() == {"dh", "dx"} and "right" not in statuses.values()


def test_an_error_in_the_backward_code_gets_the_shapes():
    class Layer:
        def forward(self, x):
            self.kept = {"w": W}
            return x @ W

        def backward(self, dout):
            return dout @ self.kept["w"]

    with pytest.raises(ValueError, match="matmul") as caught:
        gv.check_layer(Layer(), X)
    [note] = caught.value.__notes__
    assert "`dout` has the shape (5, 2), `self.kept['w']` has the shape (3, 2)" in note

    with pytest.raises(ValueError, match="matmul") as caught:
        gv.check(lambda w: np.sum((X @ w) ** 2), V, grad=lambda w: 2 * X @ (X @ w))
    assert "`X` has the shape (5, 3)" in caught.value.__notes__[0]


def test_a_note_on_an_error_has_the_whole_statement():
    def backward(dout, cache):
        assert np.shape(
            dout
        ) == np.shape(cache)  # fmt: skip

    with pytest.raises(AssertionError) as caught:
        gv.check_layer(lambda x: (x @ W, x), backward, X)
    assert "`cache` has the shape (5, 3)" in caught.value.__notes__[0]


def test_an_early_update_is_not_cured_by_zeroing_the_gradient():
    class Layer:
        def __init__(self):
            self.w = W.copy()

        def forward(self, x):
            self.x = x
            return x @ self.w

        def backward(self, g, learning_rate):
            dw = self.x.T @ g
            self.w -= learning_rate * dw
            return g @ self.w.T

    culprit = gv.check_layer(Layer(), X).culprit
    assert (culprit.slip, culprit.cure) == ("early update", None)
    assert culprit.backward_line.text == "self.w -= learning_rate * dw"


def test_an_array_of_whole_numbers_cuts_off_a_gradient():
    def gradient(x):
        out = np.array([0, 0, 0])
        for i in range(3):
            out[i] = np.cos(x[i])
        return out

    culprit = gv.check(lambda x: np.sum(np.sin(x)), V, grad=gradient, seconds=0).culprit
    assert culprit.slip == "whole numbers"
    assert culprit.cure == "out = np.array([0, 0, 0]).astype(float)"


def test_a_line_with_no_wrong_value_of_its_own_is_marked():
    def backward(dout, x):
        dz = dout
        dz *= np.cos(x)
        return dz + dout

    report = gv.check_layer(lambda x: (np.sin(x) + x, x), backward, X)
    assert report.culprit.slip == "shared array"
    wrong = {step.line for step in report.steps if step.status == "wrong"}
    assert wrong == {report.culprit.backward_line}


def test_a_slip_is_not_named_against_the_cure():
    """One window has the largest entry, so the numbers are those of a lost contribution."""

    def forward(x):
        return np.array([x[k : k + 2].max() for k in (0, 2, 4)]), x

    def backward(dout, x):
        dx = np.zeros(6)
        for k in range(3):
            window = x[2 * k : 2 * k + 2]
            mask = window == x.max()
            dx[2 * k : 2 * k + 2] += mask * dout[k]
        return dx

    culprit = gv.check_layer(forward, backward, X.ravel()[:6]).culprit
    assert culprit.backward_line.text == "mask = window == x.max()"
    assert culprit.cure and culprit.slip != "fork"


def test_a_cure_that_holds_only_nearby_says_so():
    """At these arguments, `x - shift` happens to have the signs of `x`."""
    shift = np.array([0.9, -3.0, 0.9, 2.0, -3.0, 2.0])

    def gradient(x):
        return np.ones(6)

    x = np.array([2.0, -4.0, -1.0, 3.0, -5.0, -0.5])
    report = gv.check(lambda x: np.sum(np.abs(x - shift)), x, grad=gradient, seconds=0)
    assert "np.sign(x)" in report.culprit.cure
    assert "(right at these arguments, but not at all others)" in words(report)


def test_a_division_that_has_no_line():
    def cost(w):
        dw = np.zeros(3)
        for row in X:
            dw += np.cos(row @ w) * row
        dw += 2 * w
        return np.mean(np.sin(X @ w)) + w @ w, dw

    assert "/ X.shape[0]" in gv.check(cost, V, grad=True, seconds=0).culprit.cure


def test_code_without_source_says_why_it_has_no_line():
    names = {}
    exec("def backward(dout, x): return dout * x", names)
    report = gv.check_layer(lambda x: (np.sin(x), x), names["backward"], V)
    assert "could not be watched" in words(report)


def test_two_lines_that_are_not_yet_written_spare_the_right_one():
    def cost(W, b):
        H = np.tanh(X @ W + b)
        dZ = 2 * H * (1 - H**2)  # nothing right is computed from it
        dW = np.zeros_like(W)
        db = dZ[0]
        return np.sum(H**2), (dW, db)

    report = gv.check(cost, W, V[:2], grad=True, seconds=0)
    statuses = {step.name: step.status for step in report.steps}
    assert statuses == {"dZ": "right", "dW": "wrong", "db": "wrong"}
    assert report.culprits[1].cure == "db = dZ.sum(axis=0)"


def test_the_fit_finds_the_weight_of_a_sign():
    """A line with the sign is the spoilt one three times in four, so its odds are 3."""
    cases = [[(["sign"], k % 4 > 0), ([], k % 4 == 0)] for k in range(4000)]
    assert weights.fit(cases)["sign"] == pytest.approx(np.log(3), abs=0.01)


def test_every_sign_that_is_seen_has_a_weight():
    slip = next(variant for variant in variants("seen", "two_layer") if variant.slip)
    rows = weights.observe((slip, {slip.line}))
    [spoilt] = (signs for signs, is_spoilt in rows if is_spoilt)
    assert "has a cure" in spoilt
    assert {sign for signs, _ in rows for sign in signs} <= WEIGHTS.keys()
