import numpy as np
import pytest
from autograd.misc import optimizers as oracle

import gradviz as gv
from gradviz import nn

ALL = [nn.SGD, nn.Adagrad, nn.RMSprop, nn.Adam, nn.AdamW]
START = np.array([1.0, -2.0])


def after(kind, steps, gradient, **options):
    w = gv.param(START)
    optimizer = kind([w], **options)
    for _ in range(steps):
        w.grad = gradient(w.numpy())
        optimizer.step()
    return w.numpy()


def test_descent_on_rosenbrock_reaches_the_published_point():
    x, y = gv.param(0.0), gv.param(2.0)
    optimizer = nn.SGD([x, y], lr=0.001)
    for _ in range(1000):
        optimizer.zero_grad()
        (100 * (y - x**2) ** 2 + (x - 1) ** 2).backward()
        optimizer.step()
    assert (x.item(), y.item()) == pytest.approx((0.6837118569, 0.4659526837), abs=1e-9)


def test_adam_matches_autograds():
    expected = oracle.adam(lambda w, _: w**3, START, num_iters=20, step_size=0.1)
    np.testing.assert_allclose(after(nn.Adam, 20, lambda w: w**3, lr=0.1), expected, rtol=1e-12)


T = np.arange(1, 21)


@pytest.mark.parametrize(
    ("kind", "options", "steps"),
    [  # under a constant gradient of 3, each step has a closed form
        (nn.SGD, {"momentum": 0.9}, 3 * (1 - 0.9**T) / 0.1),
        (nn.SGD, {"momentum": 0.9, "nesterov": True}, 3 * (1 - 0.9 ** (T + 1)) / 0.1),
        (nn.Adagrad, {"eps": 0.5}, 3 / (3 * np.sqrt(T) + 0.5)),
        (nn.RMSprop, {"alpha": 0.9, "eps": 0.5}, 3 / (3 * np.sqrt(1 - 0.9**T) + 0.5)),
        (nn.RMSprop, {"alpha": 0, "eps": 0, "momentum": 0.5}, (1 - 0.5**T) / 0.5),
        (nn.AdamW, {"eps": 0.5, "weight_decay": 0}, np.full(20, 3 / 3.5)),
    ],
)
def test_closed_forms(kind, options, steps):
    reached = after(kind, 20, lambda w: 3.0, lr=0.1, **options)
    np.testing.assert_allclose(reached, START - 0.1 * steps.sum(), rtol=1e-12)


@pytest.mark.parametrize("kind", ALL[:-1])
def test_weight_decay_is_a_penalty_on_the_loss(kind):
    decayed = after(kind, 5, np.cos, lr=0.1, weight_decay=0.3)
    np.testing.assert_allclose(decayed, after(kind, 5, lambda w: np.cos(w) + 0.3 * w, lr=0.1))


def test_adamw_decays_outside_the_averages():
    reached = after(nn.AdamW, 5, lambda w: 0.0, lr=0.1, weight_decay=0.3)
    np.testing.assert_allclose(reached, START * 0.97**5)


@pytest.mark.parametrize("kind", ALL)
def test_a_step_keeps_the_type_the_gradient_and_earlier_graphs(kind):
    w, unused = gv.param(np.float32([3])), gv.param(1.0)
    optimizer, loss = kind(iter([w, unused, w]), lr=np.float64(0.1)), (w * w).sum().backward()
    optimizer.step()
    assert w.dtype == np.float32 and w.is_leaf and w.item() < 3
    assert (w.grad.item(), unused.item()) == (6, 1)
    optimizer.zero_grad()
    assert w.grad is None
    loss.backward()
    assert w.grad.item() == 6


def test_a_step_without_gradients_warns():
    with pytest.warns(gv.GradvizWarning, match="backward"):
        nn.SGD([gv.param(1.0)]).step()


@pytest.mark.parametrize("scale", [1, 1e200])
def test_clipping_scales_all_gradients_alike(scale):
    a, b = gv.param([0.0]), gv.param(0.0)
    a.grad, b.grad = 3 * scale, -4 * scale
    assert nn.clip_grad_norm_([a, b], 6 * scale) == pytest.approx(5 * scale)
    assert a.grad.item() == 3 * scale
    nn.clip_grad_norm_([a, b, gv.param(0.0)], 1)
    assert (a.grad.item(), b.grad.item()) == pytest.approx((0.6, -0.8))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda w: nn.SGD([]), "no parameters"),
        (lambda w: nn.SGD([w * 0.01]), "was computed"),
        (lambda w: nn.SGD([gv.ones(2)]), "not tracked"),
        (lambda w: nn.SGD(nn.Linear(1, 1).parameters), r"model.parameters\(\)"),
        (lambda w: nn.SGD([w], lr=-1), "lr"),
        (lambda w: nn.SGD([w], lr=float("nan")), "lr"),
        (lambda w: nn.SGD([w], nesterov=True), "momentum"),
        (lambda w: nn.Adam([w], betas=(0.9, 1)), "below 1"),
        (lambda w: nn.clip_grad_norm_([w], -1), "max_norm"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(gv.GradvizError, match=message):
        mistake(gv.param(1.0))
