"""The ways to call `check`, and the ways to read its Report."""

import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import gradviz as gv
from gradviz.base.html import xml as escape
from tests.hard_names import HARD_NAMES

V = np.array([1.0, 2.0])


def baydin():
    x1, x2 = gv.param(2.0), gv.param(5.0)
    y = gv.log(x1) + x1 * x2 - gv.sin(x2)
    return y, x1


def test_three_methods_side_by_side():
    y, x1 = baydin()
    with gv.Tape() as tape:
        report = gv.check(y)
    assert len(tape) == 0 and x1.grad is None
    for method in (report.analytic, report.numeric, report.symbolic):
        assert method == pytest.approx({"x1": 5.5, "x2": 2 - np.cos(5)}, rel=1e-10)
    assert report.max_rel_error < 1e-10
    head, first = str(report).splitlines()[2:4]
    assert head.split()[:4] == ["autodiff", "SymPy", "finite", "differences"]
    assert first.split()[:4] == ["dy/dx1", "5.5", "5.5", "5.5"]


def test_every_kind_of_subject():
    y, x1 = baydin()
    with gv.Tape() as tape:
        z = x1 * x1
    for subject in (gv.trace(y), tape, [y, z], {"a": y, "b": z}):
        assert gv.check(subject)
    assert gv.check(y, at={"x1": 4.0}, wrt=x1).analytic == {"x1": 5.25}
    assert gv.check("x^2 y", at={"x": 3, "y": 2}, grad=lambda x, y: (2 * x * y, x * x))
    with gv.no_grad():
        assert gv.check(y)


def product(a, labels, b):
    return np.sum(a[labels] * b)


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"grad": np.array([4.0, 3.0])}, ["a"]),
        ({"grad": [4, 3]}, ["a"]),
        ({"grad": ([4, 3], V[::-1])}, ["a", "b"]),
        ({"grad": (None, None, V[::-1])}, ["b"]),
        ({"grad": {"b": V[::-1]}}, ["b"]),
        ({"grad": V[::-1], "wrt": "b"}, ["b"]),
        ({"grad": (V[::-1], [4, 3]), "wrt": ["b", 0]}, ["b", "a"]),
        ({"grad": lambda a, labels, b: gv.Tensor(b[labels])}, ["a"]),
    ],
)
def test_ways_to_give_a_gradient(options, names):
    report = gv.check(product, V, np.array([1, 0]), V + 2, **options)
    assert report and list(report.analytic) == names


def test_a_dict_of_parameters():
    def loss(params, x):
        return params["w"] @ x + params["b"] ** 2, {"w": x, "b": params["b"]}

    culprit = gv.check(loss, {"w": V, "b": 3.0}, V, grad=True).culprit
    assert (culprit.name, culprit.expected) == ("params['b']", pytest.approx(6))


def test_a_jacobian():
    assert gv.check(lambda x: x * x[0], V, grad=[[2, 0], [2, 1]])
    assert gv.check(lambda x: x * x[0], V, grad=[[2, 2], [0, 1]]).verdict == "fail"


def test_a_function_that_writes_to_its_input():
    def f(x):
        x *= 0.5
        return np.sum(x**2), x

    x = V.copy()
    assert gv.check(f, x, grad=True)
    assert gv.check(lambda x: (f(x)[0], -x), x, grad=True).culprit.slip == "sign"
    assert gv.check(lambda x: f(x)[0], x, order=2)
    assert x.tolist() == [1, 2]


def test_an_untraced_function_is_said_to_be():
    report = gv.check(lambda x: float.__pow__(x, 2), 3, grad=6)
    assert report and report.symbolic == {}
    assert "Finite differences judge alone" in str(report)


@pytest.mark.parametrize(
    ("args", "options", "words"),
    [
        ((np.sin, 1.0), {"order": 0}, "order must be"),
        ((np.sin, 1.0), {"order": 2, "grad": np.cos}, "first derivatives"),
        ((np.sin, 1.0), {"rtol": -1}, "rtol must be"),
        ((np.sin, 1.0), {"seconds": "5"}, "seconds must be"),
        ((np.sin, 1.0), {"grad": True}, r"must return \(loss, gradient\)"),
        ((np.sin, 1.0), {"grad": lambda x: None}, "`return` missing"),
        ((np.sin, 1.0), {"grad": "cos"}, "must be numbers"),
        ((np.sin, 1.0), {"grad": (1, 2, 3)}, "3 gradient"),
        ((lambda x: x, 1.0), {"grad": {"z": 1}}, "Nothing here is called 'z'"),
        ((np.sum, np.arange(3)), {}, "nothing to differentiate"),
        ((baydin()[0],), {"grad": True}, "by name"),
        ((baydin()[0],), {"grad": 5.5}, "x1, x2"),
    ],
)
def test_bad_calls(args, options, words):
    with pytest.raises(gv.GradvizError, match=words):
        gv.check(*args, **options)


def test_assert_ok_carries_the_whole_report():
    gv.check(np.sin, 1.0).assert_ok()
    for report in (gv.check(np.sin, 1.0, grad=np.sin), gv.check(gv.relu, 0.0)):
        with pytest.raises(AssertionError) as raised:
            report.assert_ok()
        assert str(report) in str(raised.value)


def test_the_plot_is_a_v_when_right_and_a_floor_when_wrong():
    def errors(slope):
        ax = gv.check(np.exp, 1.0, grad=slope).plot(Figure().subplots())
        return ax.lines[0].get_ydata()

    right = errors(np.e)
    assert right.min() < 1e-9 and min(right[0], right[-1]) > 1e-5
    assert np.median(errors(1.01 * np.e)) == pytest.approx(0.01, rel=0.05)
    with pytest.raises(gv.GradvizError, match="nothing to plot"):
        gv.check(np.log, -1.0).plot()


def layout(data):
    return {k: layout(v) for k, v in data.items()} if isinstance(data, dict) else type(data)


def test_json_keeps_the_layout_of_version_1():
    sample = Path(__file__).parents[2] / "samples" / "report-v1.json"
    stored = json.loads(sample.read_text(encoding="utf-8"))
    now = json.loads(gv.check("x * stop_grad(x)", at={"x": 3}).to_json())
    assert layout(now) == layout(stored)
    assert (now["version"], now["verdict"], now["culprit"]["expected"]) == (1, "fail", 6)


def test_json_is_strict_when_numbers_are_not_finite():
    report = gv.check(np.sin, 1.0, grad=np.nan)
    document = json.loads(report.to_json(), parse_constant=pytest.fail)
    assert (document["verdict"], document["culprit"]["found"]) == ("fail", None)


@pytest.mark.parametrize("name", HARD_NAMES)
def test_names_appear_as_typed(name):
    report = gv.check(gv.param(2.0, name=name) ** 2, grad=[-4], seconds=0)
    assert name in str(report)
    assert escape(name) in report._repr_html_() and "<b>" not in report._repr_html_()
    figure = Figure()
    assert name in report.plot(figure.subplots()).get_title()


@pytest.mark.parametrize(
    ("function", "output"), [("computeCost", "cost"), ("value_and_gradient", "f"), ("J", "J")]
)
def test_an_unnamed_output_has_one_short_name_in_the_table_and_the_formula(function, output):
    def f(w):
        return w @ w, w

    f.__name__ = function
    text = str(gv.check(f, np.array([1.0, 2.0]), grad=True))
    assert f"d{output}/dw[0]" in text and f"∂{output}/∂w = 2 w" in text
