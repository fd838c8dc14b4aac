"""Each broken program gives its finding, on the line marked `# here`, and its cure gives none."""

import numpy as np
import pytest

import gradviz as gv
from gradviz.base import html
from tests.hard_names import HARD_NAMES

X = np.random.default_rng(0).normal(size=(40, 8))
Y = X[:, 0] - X[:, 1]


def only(kind, findings):
    assert [finding.kind for finding in findings] == [kind], findings
    assert findings[0].line.text.endswith("# here"), findings
    assert findings[0].cure
    return findings[0]


def weights(*shape, scale=1.0, seed=1):
    return gv.param(np.random.default_rng(seed).normal(size=shape) * scale / np.sqrt(shape[0]))


def test_nan_born_in_the_forward_pass():
    x = gv.param([4.0, -1.0])
    h = np.log(x)  # here
    assert "log(-1) gave nan" in only("nan", gv.diagnose((2 * h).sum())).message


def test_infinity_born_in_the_forward_pass():
    def f(x):
        big = np.exp(x)  # here
        return big + 1

    assert "exp(1000) gave inf" in only("infinity", gv.diagnose(f, 1000.0)).message


def test_infinity_born_in_the_backward_pass():
    x = gv.param([0.0, 1.0])
    r = np.sqrt(x)  # here
    assert "backward pass" in only("infinity", gv.diagnose(r.sum())).message


def test_nan_behind_a_where():
    def f(x):
        root = np.sqrt(x)  # here
        return np.where(x > 0, root, 0).sum()

    assert "where(ok, sqrt(" in only("nan", gv.diagnose(f, np.array([-1.0, 4.0]))).cure


def test_nan_in_the_data():
    data, w = np.array([1.0, np.nan]), gv.param(2.0)
    loss = (w * data).sum()  # here
    assert "from the start, in `data`" in only("nan", gv.diagnose(loss)).message


def test_infinity_only_in_a_second_derivative():
    assert gv.diagnose("x^1.5", at={"x": 0}) == []
    assert [found.kind for found in gv.diagnose("x^1.5", at={"x": 0}, order=2)] == ["infinity"]


def test_a_mask_of_minus_infinity_is_meant():
    scores = gv.param([1.0, 2.0, 3.0])
    masked = np.where(np.array([True, True, False]), scores, -np.inf)
    assert gv.diagnose(gv.softmax(masked)[0]) == []


def test_a_row_against_a_column():
    prediction = X @ weights(8, 1)
    error = prediction - Y  # here
    message = only("broadcast", gv.diagnose((error * error + error).mean())).message
    assert "`Y` of shape (40,) meets `prediction` of shape (40, 1)" in message


def test_all_pairs_on_purpose():
    v, A = gv.param([1.0, 2.0, 4.0]), weights(3, 2)
    assert gv.diagnose(((v[:, None] - v) ** 2).sum()) == []
    assert gv.diagnose((v.reshape(-1, 1) * v).sum()) == []
    squares = (A * A).sum(axis=1, keepdims=True) + (A * A).sum(axis=1)
    assert gv.diagnose((squares - 2 * A @ A.T).sum()) == []


def by_operator(w):
    with gv.no_grad():
        w -= 0.01 * w.grad


def by_data(w):
    w.data -= 0.01 * w.grad.data


def by_optimizer(w):
    gv.nn.SGD([w], lr=0.01).step()


def zero_in_place(w):
    if w.grad is not None:
        w.grad.data[...] = 0


@pytest.mark.parametrize("update", [by_operator, by_data, by_optimizer])
@pytest.mark.parametrize(
    "clear", [None, gv.Tensor.cleargrad, lambda w: setattr(w, "grad", 0), zero_in_place]
)
def test_gradients_summed_across_an_update(update, clear):
    w = weights(8)

    def loss_of():
        return ((X @ w - Y) ** 2).mean()

    for _ in range(3):
        if clear:
            clear(w)
        loss = loss_of()
        loss.backward()  # here
        update(w)
    for findings in (gv.diagnose(loss), gv.diagnose(loss_of), gv.diagnose(lambda v: v @ v, w)):
        if clear:
            assert findings == []
        else:
            only("accumulated", findings)


def test_gradients_summed_over_batches_are_meant():
    w = weights(8)
    for half in (slice(20), slice(20, 40)):
        loss = ((X[half] @ w - Y[half]) ** 2).mean().backward()
        assert np.isfinite(w.data).all()  # reading is no update
    assert gv.diagnose(loss) == []


def test_a_first_derivative_left_in_a_second():
    x = gv.param(2.0)
    y = (x**3).backward(create_graph=True)
    gx = x.grad
    gx.backward()  # here
    assert x.grad.item() == 12 + 12
    only("mixed-orders", gv.diagnose(gx))
    only("mixed-orders", gv.diagnose(y))
    x.cleargrad()
    gx.backward()
    assert gv.diagnose(gx) == []


def test_a_gradient_penalty_is_meant():
    w = weights(8)
    loss = ((X @ w - Y) ** 2).mean()
    penalty = (gv.grad(loss, w, create_graph=True) ** 2).sum()
    loss.backward()
    penalty.backward()
    assert gv.diagnose(penalty) == []


@pytest.mark.parametrize("plain", [False, True])
def test_a_parameter_rebound_by_its_update(plain):
    w = gv.param(3.0)
    (w * w).backward()
    step = w.grad.item() if plain else w.grad
    w = w - 0.1 * step  # here
    only("rebound", gv.diagnose(w * w))
    only("rebound", gv.diagnose(lambda: w * w))


def test_a_parameter_rebound_under_no_grad():
    w, b = gv.param(3.0), gv.param(1.0)
    (w * b).backward()
    with gv.no_grad():
        w = w - 0.1 * w.grad  # here
    only("rebound", gv.diagnose(w * b))


def test_a_parameter_scaled_after_it_was_made():
    w = gv.randn(8, rng=0, requires_grad=True) * 0.01  # here
    only("rebound", gv.diagnose((X @ w).sum()))


def test_an_argument_may_be_reassigned():
    def f(x):
        x = x - 1
        return x * x

    assert gv.diagnose(f, 3.0) == []


def test_a_parameter_that_the_graph_never_uses():
    w = weights(8)
    b = gv.param(0.0)  # here
    assert "`b`" in only("disconnected", gv.diagnose((X @ w).sum(), wrt=[w, b])).message
    only("disconnected", gv.diagnose(lambda: (X @ w).sum(), wrt=iter([w, b])))


def test_an_argument_that_is_unused_detached_or_read():
    def unused(w, b):
        return w * w  # here

    def detached(w, b):
        cut = b.detach()  # here
        return w * cut

    def read(w, b):
        number = b.item()  # here
        return w * number

    for f, why in [(unused, "does not use"), (detached, "detach"), (read, ".item")]:
        message = only("disconnected", gv.diagnose(f, 1.0, 2.0)).message
        assert "`b`" in message
        assert why in message
    assert gv.diagnose(lambda w, limit: w * (w > limit), 2.0, 1.0) == []


def test_an_output_that_tracks_nothing():
    w = gv.param(1.0)
    with gv.no_grad():
        loss = w * w  # here
    only("disconnected", gv.diagnose(loss))


def relu_in_place(z):
    z[z < 0] = 0
    return z


BY_A_MASK = [lambda z: z * (z > 0), lambda z: np.where(z > 0, z, 0), relu_in_place]


@pytest.mark.parametrize("relu", [gv.relu, lambda z: np.maximum(0, z), *BY_A_MASK])
@pytest.mark.parametrize("alive", [0, 4])
def test_dead_relus(relu, alive):
    bias = gv.param(np.where(np.arange(32) < alive, 0.0, -10.0))
    h = relu(X @ weights(8, 32) + bias)
    [found] = gv.diagnose(((h @ weights(32) - Y) ** 2).mean())
    assert found.kind == "dead-relu"
    assert ("28 of its 32 units" if alive else "All 1280") in found.message


def test_a_dead_scalar_relu_but_not_a_satisfied_hinge():
    w = gv.param(-1.0)
    h = gv.relu(2 * w)  # here
    only("dead-relu", gv.diagnose((h - 1) ** 2))
    assert gv.diagnose(gv.relu(1 - w * -3).sum()) == []
    assert gv.diagnose(gv.relu(w) + w * w) == []


@pytest.mark.parametrize("squash", [np.tanh, gv.sigmoid, lambda z: 1 / (1 + np.exp(-z))])
def test_saturation(squash):
    def loss(scale):
        return ((squash(X @ weights(8, 32, scale=scale)) @ weights(32) - Y) ** 2).mean()

    assert [found.kind for found in gv.diagnose(loss(60))] == ["saturation"]
    assert gv.diagnose(loss(1)) == []


def test_a_confident_answer_is_a_finding_only_when_it_is_wrong():
    labels, w = (Y > 0) * 1.0, gv.param([50.0, -50, 0, 0, 0, 0, 0, 0])
    p = gv.sigmoid(X @ w)  # here
    assert gv.diagnose(((p - labels) ** 2).mean()) == []
    only("saturation", gv.diagnose(((p - (1 - labels)) ** 2).mean()))


def test_a_lone_neuron_that_is_sure_and_wrong():
    def loss(w, b):
        a = gv.sigmoid(w * 1.0 + b)  # here
        return (a - 0) ** 2

    only("saturation", gv.diagnose(loss, 4.0, 4.0))


def test_saturation_in_a_network_of_scalars():
    def loss(w, v):
        hidden = [np.tanh(w[k] * X[0, 0] + w[k + 1] * X[0, 1]) for k in (0, 2, 4)]  # here
        return sum(v[k] * hidden[k] for k in range(3))

    only("saturation", gv.diagnose(loss, np.array([90.0, 0, -90, 0, 90, 0]), np.ones(3)))


@pytest.mark.parametrize("activation", [np.tanh, gv.relu, lambda z: 1 / (1 + np.exp(-z))])
@pytest.mark.parametrize("start", [0.0, 0.1])
def test_hidden_units_that_start_alike(activation, start):
    def loss(W1, W2):
        z = X @ W1  # here
        return ((activation(z) @ W2 - Y) ** 2).mean()

    W1, W2 = np.full((8, 5), start), np.full(5, start)
    for _ in range(2):  # and a step of training later
        assert "5 hidden units of `W1`" in only("symmetry", gv.diagnose(loss, W1, W2)).message
        W1 = W1 - 0.1 * gv.grad(loss)(W1, W2)


def test_equal_weights_that_training_will_part():
    def loss(W1, W2, inputs=X):
        return (np.tanh(inputs @ W1) @ W2 - 1).sum() ** 2

    assert gv.diagnose(loss, np.zeros((8, 5)), weights(5)) == []
    assert gv.diagnose(loss, weights(8, 5), np.zeros(5)) == []
    assert gv.diagnose(loss, weights(8, 5), weights(5), np.ones((5, 8))) == []
    assert gv.diagnose(lambda W: gv.sigmoid(X @ W).sum(), np.zeros((8, 5))) == []


@pytest.mark.parametrize(
    ("step", "w"),
    [(lambda w, h: gv.sigmoid(w * h), 1.0), (lambda w, h: w @ h, 0.5 * np.eye(2))],
)
def test_the_smallest_deep_networks(step, w):
    def f(h, w):
        for _ in range(20):
            h = step(w, h)
        return h.sum()

    assert [found.kind for found in gv.diagnose(f, np.ones(2), w)] == ["vanishing"]


def test_clipping():
    def loss(w):
        out = np.clip(X @ w, -3, 3)  # here
        return ((out - Y) ** 2).mean()

    only("clipping", gv.diagnose(loss, weights(8, scale=50)))
    assert gv.diagnose(loss, weights(8)) == []


def deep(activation, scale, depth=12):
    h = X @ weights(8, 32)
    for k in range(depth):
        h = activation(h @ weights(32, 32, scale=scale, seed=k))  # here
    return ((h @ weights(32) - Y) ** 2).mean()


def test_vanishing_and_exploding_with_depth():
    assert [found.kind for found in gv.diagnose(deep(gv.sigmoid, 1))] == ["vanishing"]
    assert [found.kind for found in gv.diagnose(deep(gv.relu, 5))] == ["exploding"]
    assert gv.diagnose(deep(gv.relu, 2**0.5)) == gv.diagnose(deep(np.tanh, 1)) == []


@pytest.mark.parametrize(("w", "kind"), [(0.5, "vanishing"), (2.0, "exploding")])
def test_a_scalar_recurrence(w, kind):
    def f(h, w):
        for _ in range(31):
            h = w * h  # here
        return h

    assert "1e9" in only(kind, gv.diagnose(f, 1.0, w)).message  # 2**30


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_one_scale_factor_is_not_a_matter_of_depth(scale):
    assert gv.diagnose(deep(np.tanh, 1) * scale) == []


def test_looking_changes_nothing_and_a_trace_will_do():
    x = gv.param(0.0)
    y = np.sqrt(x)  # here
    only("infinity", gv.diagnose(gv.trace(y)))
    only("infinity", gv.diagnose(y))
    assert x.grad is None


@pytest.mark.parametrize("name", HARD_NAMES)
def test_names_stay_text(name):
    findings = gv.diagnose(np.sqrt(gv.param(0.0, name)))
    assert isinstance(findings, list)
    assert name in str(findings)
    assert html.xml(name) in findings._repr_html_()


def test_no_findings_says_so():
    findings = gv.diagnose("x^2", at={"x": 1})
    assert not findings
    assert "No findings" in str(findings)
    assert "No findings" in findings._repr_html_()
