"""A failure names the line of the user's backward code, and says why only when it is sure."""

import json
import pickle
import re

import numpy as np
import pytest

import gradviz as gv
from benchmarks.courses import Variant, variants
from gradviz.checking.blame import steps
from gradviz.checking.lines import search

RNG = np.random.default_rng(0)
V, X = RNG.normal(size=3), RNG.normal(size=(5, 3))


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """The search gives up after a time, and these tests must hold on a slow machine too."""
    monkeypatch.setattr(search, "_SECONDS", 10)
    monkeypatch.setattr(steps, "_SECONDS", 5)


def planted(program, slip):
    return next(variant for variant in variants("seen", program) if variant.slip.startswith(slip))


def check(*args, **options):
    return gv.check(*args, seconds=0, **options)


@pytest.mark.parametrize(
    ("program", "slip", "kind"),
    [
        ("two_layer", "dh = probs", "wrong variable"),
        ("attention", "dS = P * (1 - P)", "softmax"),
        ("batch_norm", "dstd = np.sum", "sign"),  # which later lines could undo as well
        ("char_rnn", "dh = np.dot(Why.T, dy)", "fork"),
        ("deep_columns", "dW = np.dot(dZ, A_prev.T)", "batch size"),
        ("layer_objects", "return grad * (1 - self.x", "input for output"),
        ("word_vectors", "grad_outside[drawn] +=", "repeated index"),
    ],
)
def test_the_line_the_slip_and_a_cure_that_works(program, slip, kind):
    variant = planted(program, slip)
    [culprit] = (report := variant.check()).culprits
    assert (culprit.backward_line.number, culprit.slip) == (variant.line, kind)
    assert not re.search(r"\bv\d+\b", str(report))
    if culprit.cure:
        assert variant._replace(source=variant.source.replace(variant.slip, culprit.cure)).check()
    assert culprit.cure or kind == "softmax"


@pytest.mark.parametrize(
    ("program", "slip"),
    [
        ("gated_residual", "dx += self.gate.backward(ds)"),  # a true gradient, in the wrong place
        ("gated_residual", "ds = g * self.h"),  # a true share, for the whole
        ("stacked_modules", "return upstream * self.kept"),  # and not the loop over the layers
        ("elman_steps", "dV = dinner.T"),  # returned beside what is written into an array
        ("packed_context", "err = (p - np.eye(V)[target]) * p"),  # one gradient for all weights
        ("unrolled_thetas", "d3 ="),  # an example at a time, for a batch
        ("memory_cell_columns", "dC = dh * o[t]"),  # right at the first turn
    ],
)
def test_a_line_that_is_right_is_not_blamed(program, slip, monkeypatch):
    monkeypatch.setattr(search, "_FOR_CURES", 0.1)
    variant = planted(program, slip)
    assert [c.backward_line.number for c in variant.check().culprits] == [variant.line]


@pytest.mark.parametrize(
    ("program", "slip"),
    [
        ("graph_nodes", "dJdS = dJdH / (1 + np.exp(S))"),  # by chance, the gradient of exp(S)
        ("feature_norm_columns", "sigma1 = (self.running_var"),  # and not the forward line
        ("feature_norm_columns", "c = (G1"),  # the line before could make up for it
        ("residual_float32", "g = g / self.rms"),  # it leaves a value unused
        ("residual_float32", "g = grad / 0.75"),  # the mask could go on the next line too
        ("dropout_pipeline", "return slope"),
        ("elman_steps", "total = dstates[:, t]"),  # and not the call that takes it
        ("leaky_tower", "err = lrelu_deriv(err"),
        ("overlap_pool_class", "d_L_d_in[ch, r + u"),
        ("patch_columns", "flat = dz.reshape"),
    ],
)
def test_a_cure_goes_on_the_line_of_the_slip(program, slip):
    variant = planted(program, slip)
    [culprit] = variant.check().culprits
    assert culprit.backward_line.number == variant.line
    lines = variant.source.split("\n")
    lines[variant.line - 1] = lines[variant.line - 1].replace(variant.slip, culprit.cure)
    assert variant._replace(source="\n".join(lines)).check()


@pytest.mark.parametrize(
    ("program", "slip"),
    [
        ("additive_align", "jac = np.diag(alpha * (1"),  # no other line is left
        ("planar_hidden", "db1 = "),  # it equals db2
    ],
)
def test_a_line_is_named_without_a_cure(program, slip, monkeypatch):
    monkeypatch.setattr(search, "_FOR_CURES", 0.02)
    variant = planted(program, slip)
    report = variant.check()
    assert report.culprit.backward_line.number == variant.line
    assert {step.line.number for step in report.steps if step.status == "wrong"} == {variant.line}


def test_a_value_that_rests_on_an_earlier_mend_says_so():
    first = NETWORK.replace("dh * h * (1 - h)", "dh * h * (1 + h)")
    first = first.replace("    db = np.sum(h * h)\n", "").replace(
        "da = X.T @ dz", "db = -np.sum(h * h)\n    da = X.T @ dz"
    )
    assert "put right" not in str(Variant("apart", first).check())
    chained = (
        "import gradviz as gv\n"
        "def f(a, b):\n"
        "    dz = -2 * (3 * a + b)\n"
        "    db = dz\n"
        "    da = 3 + dz\n"
        "    return (3 * a + b) ** 2, (da, db)\n"
        "def check():\n"
        "    return gv.check(f, 1.3, 0.4, grad=True, seconds=0)\n"
    )
    text = " ".join(str(Variant("chained", chained).check()).split())
    assert "even with line 3 put right, `da` is 11.6, but should be 25.8" in text


def test_names_do_not_matter():
    variant = planted("two_layer", "dh[z > 0]")
    source = re.sub(r"\bdh\b", "apple", variant.source).replace("dscores", "dW1")
    assert variant._replace(source=source).check().culprit.backward_line.number == variant.line


NETWORK = """
import numpy as np
import gradviz as gv

X = np.random.default_rng(0).normal(size=(5, 3))

def network(a, b):
    h = 1 / (1 + np.exp(-(X @ a)))
    y = np.sum(h * h) * b
    db = np.sum(h * h)
    dh = 2 * h * b
    dz = dh * h * (1 - h)
    da = X.T @ dz
    return y, (da, db)

def check():
    return gv.check(network, X[0], 1.5, grad=True, seconds=0)
"""


def test_independent_faults_and_a_row_for_each_gradient():
    source = NETWORK.replace("db = ", "db = 4 * ").replace("dh * h * (1 - h)", "dh")
    report = Variant("two slips", source).check()
    found = {(c.name, c.slip, c.backward_line.text[:4]) for c in report.culprits}
    assert found == {("b", "factor", "db ="), ("a", "local", "dz =")}
    statuses = {step.name: step.status for step in report.steps}
    assert statuses == {"db": "wrong", "dh": "right", "dz": "wrong", "da": "follows"}
    assert "sigmoid" in str(report) and "4 times" in str(report)
    assert len(json.loads(report.to_json())["culprits"]) == 2
    assert pickle.loads(pickle.dumps(report)).steps == report.steps
    assert report._repr_html_().count('class="gv-slip"') == 2
    assert re.search(r'class="gv-edge gv-lit', report.graph().svg)


def test_a_pass_has_its_rows_too():
    report = Variant("no slip", NETWORK).check()
    assert [(step.name, step.status) for step in report.steps] == [
        (name, "right") for name in ("db", "dh", "dz", "da")
    ]


def test_no_line_is_named_when_it_could_be_either_of_two():
    def f(x):
        helper = np.sin(x) + 0.37 * x**3
        slope = helper * np.exp(x)
        return np.sum(np.sin(x) * np.exp(x)), slope

    report = check(f, V, grad=True)
    assert (report.verdict, report.culprit.backward_line, report.culprit.slip) == (
        "fail",
        None,
        None,
    )
    assert {step.status for step in report.steps} == {"unsure"}


def test_a_helper_and_its_caller_that_disagree_are_both_offered():
    """The helper wants the sigmoid's input and is given its output. Either may be changed."""
    variant = planted("four_layer_deltas", "delta = miss * logistic_slope(ys")
    report = variant.check()
    line, text = report.culprit.backward_line, " ".join(str(report).split())
    assert line is None or line.number == variant.line
    assert "`delta = miss * logistic_slope(us[-1])`" in text and "`s = u`" in text
    marked = {step.line.text for step in report.steps if step.status in ("unsure", "wrong")}
    assert marked >= {variant.slip, "s = logistic(u)"} or line is not None


def test_code_without_source_still_gets_its_slip():
    names = {"np": np}
    exec("def f(x): return np.sum(x * x), -2 * x", names)
    culprit = check(names["f"], V, grad=True).culprit
    assert (culprit.slip, culprit.backward_line) == ("sign", None)


def test_the_users_code_stays_text_and_stays_as_it_was():
    source = (
        "import gradviz as gv\n"
        "def f(x):\n"
        "    dx = -2 * x  # <b>$x$\n"
        "    return x * x, dx\n"
        "def check():\n"
        "    code, report = f.__code__, gv.check(f, 3.0, grad=True, seconds=0)\n"
        "    assert f.__code__ is code and f(3) == (9, -6)\n"
        "    return report\n"
    )
    html = Variant("odd", source).check()._repr_html_()
    assert "&lt;b&gt;" in html and "<b>" not in html and "$" not in html


def test_a_gradient_not_carried_back_through_time():
    def cost(U):
        hs = [np.zeros(3)]
        for x in X:
            hs.append(np.tanh(U @ hs[-1] + x))
        dU = sum(np.outer(h * (1 - h**2), before) for before, h in zip(hs, hs[1:], strict=False))  # noqa: RUF007
        return sum(h @ h for h in hs) / 2, dU

    culprit = check(cost, X[:3], grad=True).culprit
    assert culprit.slip == "fork" and "through time" in culprit.explanation


def test_weights_that_are_updated_before_their_last_use():
    def cost(a, b):
        h = np.tanh(X @ a)
        loss = h @ b
        b -= 0.1 * h
        return loss, X.T @ (b * (1 - h**2)), h

    culprit = check(cost, V, X[:, 0], grad=True).culprit
    assert (culprit.name, culprit.slip) == ("a", "early update")
    assert culprit.backward_line.text == "b -= 0.1 * h"


def test_a_coincidence_at_one_point_is_no_slip():
    assert check(lambda x: x**3, 2.0, grad=lambda x: 3 * x).culprit.slip != "factor"
    same = gv.defop("same", np.hypot, *[lambda g, out, a, b: g * a / out] * 2)
    assert check(lambda a, b: same(a, b), 1.3, -0.4).culprit.slip == "wrong variable"
    cube = gv.defop("cube", lambda x: x**3, lambda g, out, x: g * 3 * x)
    assert check(lambda x: cube(x), 2.0).culprit.slip is None


def test_one_flipped_sign_among_many_is_no_factor():
    x = RNG.normal(size=100_000).astype("f4")
    slope = 2 * x
    slope[777] *= -1
    culprit = check(lambda x: np.sum(x * x), x, grad=slope).culprit
    assert (culprit.index, culprit.slip) == ((777,), None)


def test_the_cure_for_a_missing_sum_keeps_the_shape():
    b = np.array([[0.5], [2.0]])
    culprit = check(lambda b: np.sum((X[:2] + b) ** 2), b, grad=2 * (X[:2] + b)).culprit
    assert ".sum(axis=1, keepdims=True)" in culprit.explanation


def test_a_forward_value_is_not_taken_for_an_equal_gradient():
    x = gv.param(1.0)
    u = 3 * x
    y = u * u + u
    assert check(y, grad={"u": 7.0, "x": 3.0}).culprit.backward_line is None
