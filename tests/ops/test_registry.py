"""Every registered operation, against finite differences."""

import numpy as np
import pytest

import gradviz as gv
from gradviz.ops.op import REGISTRY
from tests.differences import directions, gradient, slope_along
from tests.op_samples import DIFFERENTIABLE, SAMPLES

each_sample = pytest.mark.parametrize("sample", DIFFERENTIABLE, ids=str)
STEP = 1e-4


def assert_close(found, expected, tolerance=1e-8):
    for a, b in zip(found, expected, strict=True):
        assert np.shape(a) == np.shape(b)
        np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance)


def gradient_of(f):
    return lambda *point: gv.grad(lambda p: f(*p))(point)


def slope_of(f, direction):
    return lambda *point: sum(
        np.sum(g * d) for g, d in zip(gradient_of(f)(*point), direction, strict=True)
    )


def test_every_operation_has_a_sample():
    assert {sample.op.name for sample in SAMPLES} == set(REGISTRY)


def test_every_rule_is_reached_by_a_differentiable_sample():
    reached = {(sample.op.name, k) for sample in DIFFERENTIABLE for k in sample.wrt}
    for op in REGISTRY.values():
        if op.role != "cut":
            wanted = [0] if op.joint_rule else [k for k, rule in enumerate(op.rules) if rule]
            assert {(op.name, k) for k in wanted} <= reached


@each_sample
def test_reverse_mode(sample):
    expected = gradient(sample.loss, sample.point, STEP)
    assert_close(gradient_of(sample.loss)(*sample.point), expected)


@each_sample
def test_forward_mode(sample):
    direction = directions(sample.point)
    _, tangent = gv.jvp(sample.call, sample.point, direction)
    assert_close([tangent], [slope_along(sample.call, sample.point, direction, STEP)])


@each_sample
def test_second_order_in_every_mix_of_modes(sample):
    def curved(*point):  # so that the gradient that reaches the rule depends on the point too
        return np.sin(sample.loss(*point) / 4)

    point, direction = sample.point, directions(sample.point)
    expected = gradient(slope_of(curved, direction), point, STEP)
    assert_close(gradient_of(slope_of(curved, direction))(*point), expected, 1e-7)
    assert_close(gv.jvp(gradient_of(curved), point, direction)[1], expected, 1e-7)
    forward = gradient_of(lambda *point: gv.jvp(curved, point, direction)[1])
    assert_close(forward(*point), expected, 1e-7)


@each_sample
def test_float32_stays_float32(sample):
    point = [x.astype(np.float32) for x in sample.point]
    direction = [d.astype(np.float32) for d in directions(point)]
    found = gradient_of(sample.loss)(*point)
    assert [g.dtype for g in found] == [np.float32] * len(point)
    assert_close(found, gradient(sample.loss, sample.point, STEP), 1e-4)
    value, tangent = gv.jvp(sample.call, point, direction)
    assert value.dtype == tangent.dtype == np.asarray(sample.call(*point)).dtype
    assert_close([tangent], [slope_along(sample.call, sample.point, direction, STEP)], 1e-4)
