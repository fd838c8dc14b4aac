"""Every tool works on models, and looking at one changes nothing."""

import numpy as np
import pytest

import gradviz as gv
from gradviz import nn
from tests.nn.layer_cases import CASES, case, scalar_of

X, Y = nn.spiral(12, rng=0)


@pytest.mark.parametrize("name", CASES)
def test_check_passes_on_every_layer(name):
    layer, x = case(name)
    before = layer.state_dict()
    report = gv.check(scalar_of(layer), x)
    assert report.verdict == "pass", report
    assert {path for path, _ in layer.named_parameters()} <= set(report.analytic)
    np.testing.assert_equal(layer.state_dict(), before)


@pytest.mark.parametrize(
    ("loss", "target"),
    [
        (nn.mse_loss, X**2),
        (nn.cross_entropy, Y % 2),
        (nn.cross_entropy, np.eye(2)[Y % 2]),
        (nn.binary_cross_entropy_with_logits, np.eye(2)[Y % 2]),
    ],
)
def test_check_passes_on_every_loss(loss, target):
    report = gv.check(loss, X, target)
    assert report.verdict == "pass", report


def test_dropout_in_training_is_checked_with_its_mask_held():
    assert gv.check(lambda x: nn.Dropout(0.5, rng=0)(x**2), X).verdict == "pass"
    assert gv.check(nn.Dropout(0.5, rng=0)(gv.param(X) ** 2).sum()).verdict == "pass"


@pytest.mark.parametrize("view", ["check", "draw", "table", "diagnose", "trace"])
def test_looking_keeps_averages_state_and_gradients(view):
    model = nn.Sequential(nn.BatchNorm(2), nn.LSTM(2, 2, rng=0))
    model(X[:3])
    before, h, c = model.state_dict(), model[1].h.id, model[1].c.id
    result = getattr(gv, view)(lambda x: model(x).sum(), X[3:6])
    assert view != "check" or result.verdict == "pass", result
    np.testing.assert_equal(model.state_dict(), before)
    assert (model[1].h.id, model[1].c.id) == (h, c)
    assert all(p.grad is None for p in model.parameters())


@pytest.mark.parametrize(
    "name", [name for name in CASES if name not in ("Embedding", "RNN", "LSTM")]
)
def test_a_plan_gives_what_the_engine_gives(name):
    (layer, x), (twin, _) = case(name), case(name)
    plan, eager = gv.compile(scalar_of(layer)), gv.value_and_grad(scalar_of(twin))
    for step in range(3):
        for ours, theirs in zip(plan(x + step), eager(x + step), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-12)
        for parameter in layer.parameters() + twin.parameters():
            parameter.data *= 0.9
    for key, value in twin.state_dict().items():
        np.testing.assert_allclose(layer.state_dict()[key], value, atol=1e-12)


@pytest.mark.parametrize("kind", [nn.RNN, nn.LSTM])
def test_a_plan_of_a_recurrent_layer_says_it_runs_eagerly_and_is_right(kind):
    layer, twin = kind(2, 3, rng=0), kind(2, 3, rng=0)
    plan = gv.compile(lambda x: layer(x).sum())
    with pytest.warns(gv.GradvizWarning, match="eager"):
        assert plan(X)[0] == twin(X).sum().item()
    for step in range(7):
        if step == 4:
            nn.Sequential(layer, twin).reset_state()
        assert plan(X)[0] == pytest.approx(twin(X).sum().item(), rel=1e-12)


def test_a_plan_draws_afresh_and_follows_the_mode():
    layer, ones = nn.Dropout(0.5, rng=0), np.ones(64)
    plan = gv.compile(lambda x: layer(x).sum())
    masks = {tuple(plan(ones)[1]) for _ in range(3)}
    assert len(masks) == 3
    with gv.test_mode():
        assert set(plan(ones)[1]) == {1}
    layer.eval()
    assert set(plan(ones)[1]) == {1}
    layer.train()
    assert set(plan(ones)[1]) == {0, 2}


def test_a_plan_reads_the_running_averages_afresh():
    layer = nn.BatchNorm(2)
    plan = gv.compile(lambda x: layer(x).sum())
    for _ in range(3):
        layer(X + 5)
        with gv.test_mode():
            assert plan(X)[0] == pytest.approx(layer(X).sum().item(), rel=1e-12)


@pytest.mark.parametrize("bad", [-1, 3])
def test_a_plan_replays_labels_and_refuses_one_out_of_range(bad):
    table = nn.Embedding(3, 3, rng=0)

    def loss(scale, words, labels):
        return nn.cross_entropy(scale * table(words), labels)

    plan = gv.compile(loss)
    for labels in (Y, Y[::-1], 2 - Y):
        assert plan(2.0, Y, labels)[0] == pytest.approx(loss(2.0, Y, labels).item(), rel=1e-12)
    spoiled = np.array([*Y[1:], bad])
    for arguments in ((Y, spoiled), (spoiled, Y)):
        with pytest.raises(gv.GradvizError, match=f"{bad} is out of range"):
            plan(2.0, *arguments)


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_diagnose_finds_nothing_in_a_healthy_model(activation):
    model = nn.MLP(2, 16, 16, 3, activation=activation, rng=0)
    points, labels = nn.spiral(rng=0)
    nn.Trainer(model, nn.Adam(model), nn.cross_entropy).fit(points, labels, progress=False)
    assert list(gv.diagnose(nn.cross_entropy(model(points), labels).backward())) == []


def test_diagnose_finds_dead_units_at_the_users_line():
    model = nn.MLP(2, 16, 3, rng=0)
    model[0].bias.data = -10
    findings = gv.diagnose(nn.cross_entropy(model(X), Y))
    assert any("dead" in f.kind and "model(X)" in str(f) for f in findings)


def test_a_batch_of_plain_numbers_is_named_in_the_graph():
    assert gv.trace(nn.Linear(2, 1)(X))["input"].value.tolist() == X.tolist()
    assert gv.trace(nn.RNN(2, 1)(X[:, None]))["input[3]"].value.tolist() == [X[3].tolist()]
