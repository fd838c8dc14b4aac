import json
from pathlib import Path

import numpy as np
import pytest

import gradviz as gv
from gradviz.base.errors import FormatError
from tests.hard_names import HARD_NAMES
from tests.op_samples import SAMPLES

SAMPLE = Path(__file__).parents[1] / "samples" / "trace-v1.json"


def baydin(x1, x2):
    return np.log(x1) + x1 * x2 - np.sin(x2)


def assert_same(a, b):
    assert type(a) is type(b)
    if isinstance(a, (np.ndarray, np.generic)):
        np.testing.assert_array_equal(a, b, strict=True)
    else:
        assert a == b


def assert_round_trip(trace):
    text = trace.to_json()
    json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))
    back = gv.Trace.from_json(text)
    assert back.to_json() == text
    for key in ("outputs", "wrt", "mode", "of", "notes"):
        assert getattr(back, key) == getattr(trace, key)
    for old, new in zip(trace.nodes + trace.steps, back.nodes + back.steps, strict=True):
        for key in set(old._fields) - {"line", "args", "operation"}:
            assert_same(getattr(old, key), getattr(new, key))
    return back


@pytest.mark.parametrize("mode", ["reverse", "forward"])
@pytest.mark.parametrize("sample", SAMPLES, ids=str)
def test_every_operation_survives(sample, mode):
    with gv.Tape() as tape:
        sample.record()
    trace = gv.trace(tape, mode=mode)
    back = assert_round_trip(trace)
    assert back.output.operation is sample.op
    if sample.op.role != "random":
        assert gv.table(back).text == gv.table(trace).text


def stored_twice():
    x = gv.param([1.0, 2.0])
    y = x * x
    y.backward(np.array([2.0, 3.0]))
    y.backward()
    return gv.trace(y, grads="stored")


@pytest.mark.parametrize(
    "make",
    [
        lambda: gv.trace(baydin, 2.0, 5.0, order=3),
        lambda: gv.trace(baydin, 2.0, 5.0, mode="forward", tangents={"x1": 2.0, "x2": -1.0}),
        lambda: gv.trace(lambda x: (y := x * x, y + x, y), 3.0),
        lambda: gv.trace(lambda x, unused: x, 3.0, 1.0),
        lambda: gv.trace(lambda x: (x * x / 3).sum(), np.float32([0.1, 0.7])),
        lambda: gv.trace(lambda x: (x * x).sum(), np.zeros((0, 3))),
        lambda: gv.trace(gv.param(2.0) * 3, grads="stored"),
        stored_twice,
    ],
)
def test_every_kind_of_trace_survives(make):
    assert_round_trip(make())


def test_nan_and_infinity_are_valid_json():
    back = assert_round_trip(gv.trace(lambda x: np.log(x).sum(), np.array([-1.0, 0.0, np.inf])))
    np.testing.assert_array_equal(back["v1"].value, [np.nan, -np.inf, np.inf])
    np.testing.assert_array_equal(back["x"].grad, [-1, np.inf, 0])


@pytest.mark.parametrize("name", HARD_NAMES)
def test_names_survive(name):
    assert assert_round_trip(gv.trace(gv.param(2.0, name=name) ** 2))[name].grad == 4


def test_a_trace_read_back_can_be_evaluated_again():
    back = gv.Trace.from_json(gv.trace(baydin, 2.0, 5.0).to_json())
    assert gv.trace(back, at={"x1": 4.0})["x1"].grad == 1 / 4 + 5
    assert gv.trace(back, order=2)["x1"].grad == -1 / 4
    assert gv.trace(back, mode="forward").output.tangent == 5.5


def test_a_users_operation_is_not_taken_for_the_built_in_one():
    sin = gv.defop("sin", lambda x: 2 * x, lambda g, out, x: 2 * g)
    back = assert_round_trip(gv.trace(lambda x: sin(x), 1.0))
    assert "cos" not in gv.table(back).text
    with pytest.raises(gv.GradvizError, match="not a built-in"):
        gv.trace(back, order=2)


def test_folders_are_not_written():
    line = gv.Trace.from_json(gv.trace(baydin, 2.0, 5.0).to_json()).output.line
    assert line.file == "test_trace_json.py"
    assert line.text == "return np.log(x1) + x1 * x2 - np.sin(x2)"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_kept_sample_is_read(encoding):
    """loss = sum(2 * (W @ x)[::-1]) + cube(θ) + sqrt(θ - 2), at θ = 2."""
    text = SAMPLE.read_text(encoding="utf-8").replace("\n", "\r\n")
    trace = gv.Trace.from_json(text.encode(encoding))
    assert trace.output.value == 2 * (17 + 39) + 8
    assert trace["W"].grad.tolist() == [[10, 12], [10, 12]]
    assert trace["x"].grad.tolist() == [8, 12]
    assert trace["θ"].grad == np.inf
    assert trace["h#1"].scope == ("layer",)
    assert [read.how for read in trace.reads] == ["bool"]
    assert "h#1[::-1]" in gv.table(trace).text


def edited(path, value, text=None):
    document = place = json.loads(text or gv.trace(baydin, 2.0, 5.0).to_json())
    for key in path[:-1]:
        place = place[key]
    if value is KeyError:
        del place[path[-1]]
    else:
        place[path[-1]] = value
    return json.dumps(document)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["version"], 2, "newer"),
        (["format"], "gradviz-plan", "not a trace"),
        (["mode"], "sideways", '"mode"'),
        (["outputs"], [], "empty"),
        (["wrt"], [-1], "position"),
        (["nodes", 2, "parents"], [2], "node 2, 2 is not the position of an earlier node"),
        (["nodes", 2, "parents"], [0, 1], "takes 1 input"),
        (["nodes", 2, "op"], "__import__", "no operation"),
        (["nodes", 2, "args"], {"out": 1}, "no argument 'out'"),
        (["nodes", 2, "name"], "x1", "same name"),
        (["nodes", 2, "name"], "\ud800", "node 2"),
        (["nodes", 2, "value"], KeyError, "node 2 has no 'value'"),
        (["nodes", 2, "value", "dtype"], "object", "node 2"),
        (["nodes", 2, "value", "shape"], [1], "shape"),
        (["nodes", 0, "grad", "data"], [6.5], "do not add up"),
        (["nodes", 0, "value", "data"], [2.001], "a number was changed"),
        (["steps", 7], KeyError, "do not add up"),
        (["steps", 0, "operand"], 1, "not input 1"),
        (["steps", 7, "contribution", "data"], [0.25], "not the sum"),
    ],
)
def test_damage_is_named(path, value, message):
    with pytest.raises(FormatError, match=message):
        gv.Trace.from_json(edited(path, value))


@pytest.mark.parametrize("text", ["", "trace.json", "[]", "[" * 100_000, None, b"\xff\xfe\x00"])
def test_what_is_no_trace_is_refused(text):
    with pytest.raises(FormatError):
        gv.Trace.from_json(text)


def test_a_cut_file_is_refused():
    with pytest.raises(FormatError, match="truncated"):
        gv.Trace.from_json(SAMPLE.read_bytes()[:-40])


def test_a_small_file_cannot_ask_for_a_huge_array():
    text = gv.trace(lambda x: gv.broadcast_to(x, (2, 2)).sum(), 1.0).to_json()
    with pytest.raises(FormatError, match="limit"):
        gv.Trace.from_json(edited(["nodes", 1, "args", "shape"], [10**5, 10**5], text))


def test_a_huge_trace_is_refused_with_a_cure():
    with pytest.raises(FormatError, match="smaller batch"):
        gv.trace(lambda x: x.sum(), np.zeros(3_000_000, np.float16)).to_json()


def paths(data, start=()):
    parts = data.items() if isinstance(data, dict) else enumerate(data)
    for key, part in parts:
        yield (*start, key)
        if isinstance(part, (dict, list)):
            yield from paths(part, (*start, key))


def test_any_edit_is_refused_or_leaves_a_trace_that_can_be_shown():
    text = edited(["checksum"], KeyError, SAMPLE.read_text(encoding="utf-8"))
    junk = [KeyError, None, True, -1, 3, 1e308, "", "nan", [], [0], {}]
    every = list(paths(json.loads(text)))
    rng, refused = np.random.default_rng(0), 0
    for k in rng.choice(len(every), 400, replace=False):
        try:
            trace = gv.Trace.from_json(edited(every[k], junk[rng.integers(len(junk))], text))
        except FormatError:
            refused += 1
        else:
            assert gv.table(trace).html and repr(trace)
    assert 300 < refused < 400
