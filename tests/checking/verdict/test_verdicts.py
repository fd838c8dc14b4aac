"""The verdict on points where other checkers have gone wrong. Slopes are from calculus."""

import math

import numpy as np
import pytest
from scipy import special

import gradviz as gv


def opaque(f):
    """`f` as code that cannot be traced, so that finite differences judge alone."""
    return lambda x: f(np.ndarray.copy(np.asarray(x))[()])


def test_float32_is_promoted():
    report = gv.check(lambda x: 3 * x, np.float32(100))
    assert report.verdict == "pass"
    assert report.numeric["x"] == pytest.approx(3, rel=1e-10)


def test_a_float32_graph_is_promoted():
    x = gv.param(np.array([100, 0.3], np.float32))
    report = gv.check(gv.sin(x).sum())
    assert report.verdict == "pass"
    assert report.numeric["x"] == pytest.approx(np.cos(x.numpy().astype(float)), rel=1e-9)


def test_a_kink_is_named_with_its_slopes():
    report = gv.check(lambda x: gv.relu(x), 0.0)
    assert report.verdict == "inconclusive"
    assert "kink at x = 0, with the slopes 0 and 1" in report.reason


@pytest.mark.parametrize("wrap", [opaque, lambda f: f])
def test_huge_inputs_and_tiny_gradients(wrap):
    assert gv.check(wrap(lambda x: x), 1e12, grad=0.0).verdict == "fail"
    assert gv.check(wrap(lambda x: 1e-10 * x**2), 1.0, grad=-2e-10).verdict == "fail"


def test_an_output_that_aliases_its_input():
    x = np.arange(6.0).reshape(2, 3)
    assert gv.check(lambda x: x.reshape(-1), x)
    assert gv.check(opaque(lambda x: x.reshape(-1)), x, grad=np.ones((2, 3)))


@pytest.mark.parametrize(
    ("f", "x", "words"),
    [
        (lambda x: np.log(x), -1.0, "outside the domain"),
        (lambda x: np.sqrt(x), 0.0, "edge of the domain"),
        (lambda x: np.exp(x), 1000.0, "not finite"),
        (lambda x: 2 * x, np.nan, "not finite"),
        (lambda x: np.floor(x), 2.0, "jump"),
        (lambda x: x * np.random.default_rng().random(), 1.0, "not repeatable"),
        (lambda x: np.sum(np.abs(x)), np.array([1.0, 0.0]), "kink at x[1] = 0"),
        (lambda x: x if x > 1 else 2 * x - 1, 1.0, "slopes 2 and 1"),
    ],
)
def test_what_cannot_be_judged_is_named(f, x, words):
    report = gv.check(f, x)
    assert report.verdict == "inconclusive"
    assert not report and report.culprit is None
    assert words in report.reason


def test_the_step_stays_inside_the_domain():
    assert gv.check(np.sqrt, 1e-10, seconds=0)
    assert gv.check(math.sqrt, 1e-10, grad=5e4)  # which raises outside it


KNOTS = np.random.default_rng(0).normal(size=3000)
HILBERT = 1 / (np.arange(5)[:, None] + np.arange(5) + 1.0)
HARD = {
    "oscillating": (lambda x: np.sin(1e6 * x), 0.3, 1e6 * math.cos(3e5)),
    "period of a power of two": (lambda x: np.sin(2048 * np.pi * x), 1.0, 2048 * math.pi),
    "fine ripple": (lambda x: x + np.sin(1e7 * x) / 1e7, 0.0, 2.0),
    "far from zero": (lambda x: x + np.sin(x), 1e9, 1 + math.cos(1e9)),
    "offset": (lambda x: 1e8 + np.sin(x), 0.5, math.cos(0.5)),
    "input lost in a sum": (lambda x: np.exp(x) - 1 + x, 1e-20, 2.0),
    "beside a kink": (lambda x: abs(x - 1), 1 + 1e-8, 1.0),
    "beside a jump": (lambda x: 3 * (x > 1) + x * x, 1 - 1e-7, 2 - 2e-7),
    "beside a pole": (lambda x: 1 / (x - 1), 1 + 2**-30, -(2.0**60)),
    "narrow bump": (lambda x: np.exp(-(((x - 1) * 2**20) ** 2)), 1 + 2**-20, -(2**21) / math.e),
    "many hinges": (lambda x: np.abs(x - KNOTS).mean(), 0.4, np.sign(0.4 - KNOTS).mean()),
    "ill-conditioned": (lambda x: np.linalg.solve(HILBERT * x, np.ones(5)).sum(), 2.0, -25 / 4),
    "tiny": (np.exp, -600.0, math.exp(-600)),
    "huge": (np.exp, 600.0, math.exp(600)),
    "SciPy": (special.j0, 1.5, -special.j1(1.5)),
}


@pytest.mark.parametrize("name", HARD)
def test_right_passes_and_a_hundredth_of_a_percent_fails(name):
    f, x, slope = HARD[name]
    verdicts = [gv.check(opaque(f), x, grad=slope * k).verdict for k in (1, 1.0001, -1, 0)]
    assert verdicts == ["pass", "fail", "fail", "fail"]


def test_an_offset_taken_out_again():
    f = opaque(lambda x: (1e7 + np.sin(x)) - 1e7)
    verdicts = [gv.check(f, 0.5, grad=k * math.cos(0.5)).verdict for k in (1, 1.0001, -1, 0)]
    # In floats this is a staircase with steps of 2e-9, and 0 is the slope of each stair.
    assert verdicts == ["pass", "fail", "fail", "inconclusive"]


def test_wide_stairs_count_as_the_function_itself():
    def f(x):  # to the last bit, this is round(64 * sin(x)) / 64
        return (1e14 + np.sin(x)) - 1e14

    assert "Check at another point" in str(gv.check(opaque(f), 0.53, grad=0.0))
    assert gv.check(opaque(f), 0.53, grad=math.cos(0.53)).verdict == "inconclusive"
    assert gv.check(f, 0.53, grad=0.0).verdict == "fail"  # traced, SymPy sees through it


def noisy(x):
    return np.sin(x) + 1e-4 * np.random.default_rng(abs(hash(float(x)))).random()


@pytest.mark.parametrize(
    "f",
    [
        noisy,
        lambda x: 1e14 + np.sin(x),
        lambda x: (1e12 + np.sin(x)) - 1e12,
        lambda x: float(np.sin(np.float16(x))),
        lambda x: float(np.sin(np.float32(x))),
        lambda x: round(math.sin(x), 4),
    ],
)
@pytest.mark.parametrize("x", [0.53, -1.87, 2.9])
def test_weak_evidence_gives_no_false_verdict(f, x):
    assert gv.check(opaque(f), x, grad=math.cos(x)).verdict != "fail"
    for wrong in (math.cos(x) * 1.0001, -math.cos(x), 0.0):
        assert gv.check(opaque(f), x, grad=wrong).verdict != "pass"


def test_float32_code_gets_a_coarser_verdict_and_says_so():
    f = opaque(lambda x: np.sin(np.float32(x)))
    report = gv.check(f, 0.5, grad=math.cos(0.5))
    assert report and "float32" in str(report)
    assert gv.check(f, 0.5, grad=1.003 * math.cos(0.5)).verdict == "fail"


def test_sympy_decides_where_differences_drown():
    def f(x):
        return 1e18 + np.sin(x)

    right, wrong = (gv.check(f, 0.5, grad=k * math.cos(0.5)) for k in (1, 1.0001))
    assert (right.verdict, wrong.verdict) == ("pass", "fail")
    assert "SymPy is believed" in str(right) and "finite differences" not in right.reason
    assert gv.check(f, 0.5, seconds=0).verdict == "inconclusive"  # a skip is no agreement


def test_differences_are_believed_over_a_wrong_formula():
    cube = gv.defop(
        "cube", lambda x: x**3, lambda g, out, x: g * 3 * x**2, symbolic=lambda x: 4 * x
    )
    assert "its symbolic= gives 12" in " ".join(str(gv.check(cube, 3.0)).split())
    report = gv.check(lambda x: cube(x), 2.0)
    assert report and "Finite differences are believed over SymPy" in str(report)


@pytest.mark.parametrize("f", [np.cos, lambda x: x**3, lambda x: x * abs(x), lambda x: 0 * x + 5])
def test_a_gradient_of_zero(f):
    report = gv.check(opaque(f), 0.0, grad=0.0)
    assert report and "another point" in str(report)
    assert gv.check(opaque(f), 0.0, grad=1e-6).verdict == "fail"


def test_an_optimum_passes():
    rng = np.random.default_rng(0)
    A, b = rng.normal(size=(20, 3)), rng.normal(size=20)
    for target in (b, A @ b[:3]):
        x = np.linalg.lstsq(A, target)[0]
        assert gv.check(lambda x, t=target: np.sum((A @ x - t) ** 2), x, seconds=0)


def test_a_small_output_is_not_hidden_by_a_large_one():
    exp = gv.defop("exp", np.exp, lambda g, out, x: g * out * np.where(x < 0, 1.001, 1))
    assert gv.check(lambda x: exp(x), np.array([-30.0, 30.0])).culprit.index == (0,)


def test_outputs_whose_sum_is_constant():
    softmax = gv.defop("softmax", special.softmax, lambda g, out, x: 0 * g)
    assert gv.check(lambda x: softmax(x), np.array([0.1, 0.5, 2.0])).verdict == "fail"
    assert gv.check(lambda x: gv.softmax(x), np.array([0.1, 0.5, 2.0]))


def test_shared_subexpressions_do_not_blow_up():
    x = gv.param(-0.3)
    y = x
    for _ in range(60):
        y = y * y + y
    report = gv.check(y)
    assert report and report.analytic["x"] == pytest.approx(gv.grad(y, x).item())


@pytest.mark.parametrize(("order", "expected"), [(2, -math.sin(1)), (3, -math.cos(1))])
def test_higher_orders(order, expected):
    report = gv.check("sin(x)", at={"x": 1}, order=order)
    assert report
    for method in (report.analytic, report.numeric, report.symbolic):
        assert method["x"] == pytest.approx(expected, rel=1e-9)


def test_higher_orders_of_arrays():
    assert gv.check(lambda a, b: np.tanh(a * b), np.array([0.3, 0.7]), 1.5, order=3)


@pytest.mark.parametrize("unit", [1e-8, 1e-12])
def test_a_functions_own_jumps_near_a_tiny_input_are_not_taken_for_rounding(unit):
    f = opaque(lambda x: np.sum((x / unit) % 1 * [1, 0] + x / unit * [0, 1]))
    x = np.array([2.4, 1.0]) * unit  # from afar, the sawtooth is noise around a slope of 0
    assert gv.check(f, x, grad=np.array([1, 1]) / unit).verdict == "pass"
    assert gv.check(f, x, grad=np.array([0, 1]) / unit).verdict != "pass"
