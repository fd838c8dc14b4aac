"""The tape as an immutable value."""

import math
import tracemalloc

import numpy as np
import pytest

import gradviz as gv
from gradviz import pure


def start(*values):
    tape, variables = pure.new_tape(), []
    for value in values:
        variable, tape = pure.new_variable(tape, value)
        variables.append(variable)
    return tape, *variables


def test_baydins_example():
    x1, tape = pure.new_variable(pure.new_tape(), 2.0)
    x2, tape = pure.new_variable(tape, 5.0)
    a, tape = pure.log(tape, x1)
    b, tape = pure.mul(tape, x1, x2)
    c, tape = pure.add(tape, a, b)
    d, tape = pure.sin(tape, x2)
    y = pure.sub(tape, c, d)
    grads = pure.backward(y.tape, y)
    assert [grads[x.id].item() for x in (x1, x2, d)] == pytest.approx([5.5, 2 - math.cos(5), -1])
    assert [entry.op for entry in y.tape.operations] == ["log", "mul", "add", "sin", "sub"]
    assert y.tape.next_id == 7 and x1.grad is None
    assert [node.name for node in gv.trace(y).nodes] == ["x1", "x2", "a", "b", "c", "d", "y"]
    assert gv.check(y)


def test_an_old_tape_can_be_branched():
    tape, x = start(3.0)
    square, cube = pure.mul(tape, x, x), pure.pow(tape, x, 3)
    assert (tape.next_id, tape.operations, square.value.id, cube.value.id) == (1, (), 1, 1)
    assert [pure.backward(y.tape, y.value)[0].item() for y in (square, cube, square)] == [6, 27, 6]
    with pytest.raises(AttributeError):
        tape.next_id = 5


def test_values_from_elsewhere_are_refused():
    tape, x = start(3.0)
    one, other = pure.sin(tape, x), pure.cos(tape, x)
    mixed = pure.add(one.tape, one, other)
    for call in (
        lambda: pure.backward(mixed.tape, mixed),
        lambda: pure.backward(one.tape, other),
        lambda: pure.exp(tape, one),
        lambda: pure.exp(tape, x * 2),
    ):
        with pytest.raises(gv.GradvizError, match="not on this tape"):
            call()
    with pytest.raises(gv.GradvizError, match=r"Pass its \.tape"):
        pure.exp(one, x)


def test_lists_keywords_and_several_results():
    tape, v, unused = start([1.0, 2.0, 3.0], 1.0)
    (head, rest), tape = pure.split(tape, v, [1])
    joined, tape = pure.concat(tape, [rest, head, head])
    y = pure.sequence(pure.Traced(joined, tape), pure.square, lambda t, x: pure.sum(t, x, axis=0))
    grads = pure.backward(y.tape, y)
    assert (grads[v.id].tolist(), grads[unused.id].item()) == ([4, 4, 6], 0)
    assert tape.operations == (("split", (0,), (2, 3)), ("concat", (3, 2, 2), (4,)))
    assert (head.name, rest.name) == ("head", "rest")


def test_constants_and_results_that_are_their_input():
    tape, x = start([2.0])
    with gv.no_grad():
        same, tape = pure.atleast_1d(tape, x)
        two, tape = pure.sqrt(tape, 4.0)
        y, tape = pure.mul(tape, same, two)
    assert (x.id, same.id) == (0, 1)
    assert {k: g.tolist() for k, g in pure.backward(tape, y).items()} == {0: [2], 1: [2], 3: [1]}


def test_every_operation_is_there():
    from gradviz.engine import functions

    assert set(functions.__all__) - set(dir(pure)) == {"defop", "allclose"}
    tape, A = start(np.diag([2.0, 3.0]))
    y = pure.det(tape, A)
    assert pure.backward(y.tape, y)[0].numpy() == pytest.approx(np.diag([3, 2]))


def test_adding_copies_nothing_and_depth_is_no_limit():
    tape, x = start(1.0)
    y, tapes = x, []
    tracemalloc.start()
    for _ in range(5000):
        y, tape = pure.add(tape, y, x)
        tapes.append(tape)
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert size < 5000 * 2000  # copies would take 100 MB
    assert pure.backward(tape, y)[0].item() == 5001
