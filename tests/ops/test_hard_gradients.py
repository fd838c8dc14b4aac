"""Gradients that engines are known to get wrong, and their relatives. Answers are from calculus."""

import gc
import math
import tracemalloc

import numpy as np
import pytest

import gradviz as gv

pytestmark = pytest.mark.filterwarnings("error")
INF, W = math.inf, np.arange(24.0).reshape(4, 2, 3)


def written_twice(v):
    z = np.zeros_like(v)
    z[[0, 0]] = v
    return z.sum()


GRADIENTS = {
    "repeated index": (lambda x: x[[1, 1, 2]].sum(), [1, 2, 3], [0, 2, 1]),
    "repeated write": (written_twice, [1, 2], [0, 1]),
    "prod with a zero": (np.prod, [5, 0, 2], [0, 10, 0]),
    "prod with two zeros": (np.prod, [5, 0, 0], [0, 0, 0]),
    "cumprod with a zero": (lambda x: np.cumprod(x).sum(), [2, 0, 3], [1, 8, 0]),
    "max of a tie": (lambda x: np.max(np.stack([x, x, x])), 2, 1),
    "tie in max": (np.max, [3, 1, 3], [0.5, 0, 0.5]),
    "tie in minimum": (lambda x: np.minimum(x[0], x[1]), [1, 1], [0.5, 0.5]),
    "tie in sort": (lambda x: np.sort(x)[0], [1, 1], [0.5, 0.5]),
    "norm squared at 0": (lambda x: np.linalg.norm(x) ** 2, [0, 0], [0, 0]),
    "norm of huge": (np.linalg.norm, [3e200, 4e200], [0.6, 0.8]),
    "norm of tiny": (np.linalg.norm, [3e-200, 4e-200], [0.6, 0.8]),
    "hypot at 0": (lambda x: np.hypot(x[0], x[1]), [0, 0], [0, 0]),
    "arctan2 of huge": (lambda x: np.arctan2(x[0], x[1]), [1e200, 1e200], [5e-201, -5e-201]),
    "std of constants": (np.std, [0.1, 0.1, 0.1], [0, 0, 0]),
    "kinks": (lambda x: gv.relu(x[0]) + abs(x[1]) + np.clip(x[2], 0, 1), [0, 0, 1], [0, 0, 0]),
    "sigmoid far out": (lambda x: gv.sigmoid(x).sum(), [-800, 40, 800], [0, math.exp(-40), 0]),
    "softplus far out": (lambda x: gv.softplus(x).sum(), [-800, 800, INF], [0, 1, 1]),
    "gelu at infinity": (lambda x: gv.gelu(x).sum(), [-INF, INF], [0, 1]),
    "log_softmax far out": (lambda x: gv.log_softmax(x)[1], [1000, 0], [-1, 1]),
    "masked logsumexp": (gv.logsumexp, [0, -INF, 0], [0.5, 0, 0.5]),
    "tanh at 25": (np.tanh, 25, 4 * math.exp(-50)),
    "expm1 far down": (np.expm1, -50, math.exp(-50)),
    "arcsinh of huge": (np.arcsinh, 1e200, 1e-200),
    "quotient of huge": (lambda x: 1e200 / x, 1e200, -1e-200),
    "power of 0 by the exponent": (lambda y: 0.0**y, 2, 0),
    "matrix times vector": (lambda A: (A @ [2, 3]).sum(), np.eye(2), [[2, 3], [2, 3]]),
    "batched matmul": (lambda w: (np.ones((2, 3, 4)) @ w).sum(), np.ones((4, 5)), [[6] * 5] * 4),
    "einsum trace": (lambda A: np.einsum("ii->", A), np.ones((3, 3)), np.eye(3)),
    "negative axes": (
        lambda x: (np.transpose(x, (-1, 0, 1)) * W).sum(),
        np.ones((2, 3, 4)),
        W.transpose(1, 2, 0),
    ),
    "singular det": (np.linalg.det, [[1, 2], [2, 4]], [[4, -2], [-2, 1]]),
    "large singular det": (np.linalg.det, np.diag([1, 2, 3, 4, 0]), np.diag([0, 0, 0, 0, 24])),
    "inner gradient at x": (lambda x: gv.grad(lambda y: x * y * y)(x), 3, 12),
    "fork": (lambda x: (u := 3 * x) * u + u, 1, 21),
    "array on the left": (lambda x: (np.array([2.0, 5.0]) * x).sum(), [1, 1], [2, 5]),
    "array @ on the left": (lambda x: np.array([2.0, 5.0]) @ x, [1, 1], [2, 5]),
    "integers": (lambda x: (x / 2).sum(), [0, 1], [0.5, 0.5]),
}


@pytest.mark.parametrize("name", GRADIENTS)
def test_both_modes(name):
    f, x, expected = GRADIENTS[name]
    x = np.array(x)
    np.testing.assert_allclose(gv.grad(f)(x), np.array(expected, float), 1e-13, strict=True)
    leaf = gv.param(x)
    f(leaf).backward()
    np.testing.assert_allclose(leaf.grad.numpy(), expected, 1e-13)
    units = np.eye(x.size).reshape(-1, *x.shape)
    np.testing.assert_allclose([gv.jvp(f, [x], [u])[1] for u in units], np.ravel(expected), 1e-13)


@pytest.mark.parametrize(
    ("f", "expected"),
    [
        (lambda x: x**2, [0, 2, 0, 0]),
        (lambda x: x ** np.array(2.0), [0, 2, 0, 0]),
        (lambda x: x**0, [0, 0]),
        (lambda x: np.logaddexp(0, x), [0.5, 0.25, 0, -0.125]),
        (lambda x: np.prod(np.stack([x, x, x])), [0, 0, 6, 0]),
        (lambda x: np.linalg.det(x * np.eye(2)), [0, 2, 0]),
    ],
)
def test_higher_orders_at_zero(f, expected):
    assert [float((f := gv.grad(f))(0.0)) for _ in expected] == pytest.approx(expected, abs=1e-15)


def test_an_inner_gradient_at_a_plain_number():
    assert gv.grad(lambda x: gv.grad(lambda y: x * y)(1.0))(3.0) == 1


def test_backward_twice():
    x = gv.param(1.0)
    y = 2 * (3 * x)
    y.backward().backward()
    assert x.grad.item() == 12


def test_max_of_float32():
    assert gv.grad(np.max)(np.array([1, 2, 2], np.float32)).dtype == np.float32


def test_a_write_after_a_slice_was_recorded():
    x = gv.param([3.0])
    y = x[:] ** 2
    x.data[0] = 9
    y.backward()
    assert x.grad.tolist() == [6]


def test_backward_with_create_graph_in_a_loop_leaves_memory_flat():
    def used_after(steps):
        for _ in range(steps):
            gv.sin(gv.param(np.ones(1000))).backward(create_graph=True)
        return tracemalloc.get_traced_memory()[0]

    gc.disable()
    tracemalloc.start()
    try:
        assert -used_after(10) + used_after(200) < 80_000  # ten of the 200 arrays
    finally:
        tracemalloc.stop()
        gc.enable()


def test_a_nan_behind_where_is_explained():
    def f(x):
        return np.where(x > 0, np.sqrt(x), 0).sum()

    with np.errstate(invalid="ignore"), pytest.warns(gv.GradvizWarning, match=r"sqrt.*where\(ok"):
        np.testing.assert_array_equal(gv.grad(f)(np.array([-1.0, 4.0])), [np.nan, 0.25])


def test_a_singular_matrix_raises_what_numpy_raises():
    with pytest.raises(np.linalg.LinAlgError, match="Singular"):
        np.linalg.inv(gv.param(np.ones((2, 2))))
