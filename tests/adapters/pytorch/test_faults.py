"""`check` and `diagnose` on PyTorch code with a known fault, and without one."""

import numpy as np
import pytest

import gradviz as gv


@pytest.fixture
def cube(torch):
    def with_backward(rule):
        class Cube(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                ctx.save_for_backward(x)
                return x**3

            @staticmethod
            def backward(ctx, g):
                (x,) = ctx.saved_tensors
                return rule(g, x)

        return Cube

    return with_backward


@pytest.mark.parametrize(
    "rule, slip",
    [
        (lambda g, x: g * x**2, "factor"),
        (lambda g, x: -3 * g * x**2, "sign"),
        (lambda g, x: 3 * x**2, "upstream"),
        (lambda g, x: (3 * g * x**2)[:2], "shape"),
    ],
)
def test_a_custom_function_is_blamed_with_its_line_and_slip(torch, cube, rule, slip):
    report = gv.check(cube(rule).apply, torch.tensor([0.5, -1.2, 2.0]))
    culprit = report.culprit
    assert (report.verdict, culprit.op, culprit.slip) == ("fail", "Cube", slip)
    assert culprit.backward_line.text == "return rule(g, x)" and "return rule" in repr(report)


def test_a_missing_transpose_in_float32(torch):
    class Linear(torch.autograd.Function):
        @staticmethod
        def forward(x, weight):
            return x @ weight.T

        @staticmethod
        def setup_context(ctx, inputs, output):
            ctx.save_for_backward(*inputs)

        @staticmethod
        def backward(ctx, g):
            x, weight = ctx.saved_tensors
            return g @ weight.T, g.T @ x

    assert gv.check(Linear.apply, torch.randn(2, 3), torch.randn(3, 3)).culprit.slip == "transpose"


def test_a_right_one_passes_to_the_second_order(torch, cube):
    assert (
        gv.check(cube(lambda g, x: 3 * g * x**2).apply, torch.randn(3), order=2).verdict == "pass"
    )


def test_deep_inside_a_model(torch, cube):
    apply, nn = cube(lambda g, x: g * x**2).apply, torch.nn

    class Activation(nn.Module):
        def forward(self, x):
            return apply(x)

    model = nn.Sequential(nn.Linear(2, 2), nn.Tanh(), Activation(), nn.Linear(2, 1))
    culprit = gv.check(model, torch.randn(3, 2), seconds=0).culprit
    assert (culprit.op, culprit.slip, culprit.line.text) == ("Cube", "factor", "return apply(x)")


def test_a_backward_in_numpy_has_a_first_derivative_and_no_second(torch, cube):
    f = cube(lambda g, x: torch.from_numpy(3 * (g * x**2).detach().numpy())).apply
    x = torch.randn(3)
    assert gv.check(f, x).verdict == "pass"
    with pytest.raises(gv.GradvizError, match="cannot be differentiated"):
        gv.trace(f, x, mode="forward")
    with pytest.raises(gv.GradvizError, match="cannot be differentiated"):
        gv.trace(f, x, order=2)


@pytest.mark.parametrize("cut", [lambda x: x.detach(), lambda x: x.item()])
def test_check_blames_a_cut(torch, cut):
    assert gv.check(lambda x: x * cut(x), torch.tensor(2.0)).culprit.slip == "stop_grad"


def test_a_gradient_by_hand(torch):
    X, w = torch.randn(4, 3), torch.randn(3, requires_grad=True)

    def loss(X, w):
        return (X @ w).pow(2).sum()

    assert gv.check(loss, X, w, grad=lambda X, w: 2 * X.T @ X.mv(w)).verdict == "pass"
    assert gv.check(loss, X, w, grad={"w": 2 * X.T @ X @ w}).verdict == "pass"
    assert gv.check(loss, X, w, grad=lambda X, w: X.T @ X @ w).culprit.slip == "factor"


def test_pytorch_inside_a_function_of_plain_numbers_is_a_black_box(torch):
    assert gv.check(lambda x: torch.tensor(float(x), dtype=float).sin().item(), 2.0, grad=np.cos)


def kinds(*args, **options):
    return [finding.kind for finding in gv.diagnose(*args, **options)]


@pytest.mark.filterwarnings("ignore:Using a target size")
def test_a_column_against_a_row(torch):
    model, X, y = torch.nn.Linear(3, 1), torch.randn(5, 3), torch.randn(5)
    for loss in (torch.nn.MSELoss(), torch.nn.HuberLoss(), lambda a, b: ((a - b) ** 2).mean()):
        assert kinds(lambda loss=loss: loss(model(X), y)) == ["broadcast"]
        assert kinds(lambda loss=loss: loss(model(X).squeeze(1), y)) == []


def test_a_parameter_that_is_cut_off(torch):
    a, b = (torch.tensor(2.0, requires_grad=True) for _ in range(2))
    [detached], [read] = gv.diagnose(lambda: a * b.detach()), gv.diagnose(lambda: a * b.item())
    assert "`b`: detach()" in detached.message and "b.detach()" in detached.line.text
    assert "`b`: .item" in read.message


def test_the_birth_of_a_nan(torch):
    def f(x):
        distance = torch.sqrt((x - 1) ** 2)
        return distance.sum()

    [finding] = gv.diagnose(f, torch.ones(2))
    assert finding.kind == "nan" and "sqrt" in finding.message and "sqrt" in finding.line.text


@pytest.mark.parametrize("clear", ["never", "to None", "to zero", "by hand"])
def test_a_forgotten_zero_grad(torch, clear):
    model, X = torch.nn.Linear(3, 2), torch.randn(5, 3)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)

    def loss():
        return model(X).square().mean()

    def step():
        if clear.startswith("to"):
            optimizer.zero_grad(set_to_none=clear == "to None")
        loss().backward()
        optimizer.step()
        for parameter in model.parameters() if clear == "by hand" else ():
            parameter.grad.data.zero_()

    for _ in range(5):
        step()
    assert kinds(step) == kinds(loss) == (["accumulated"] if clear == "never" else [])


@pytest.mark.parametrize("to_none", [True, False])
@pytest.mark.parametrize("order", ["bzs", "zbs", "bsz", "zbz", "bzbs", "bgs", "bzc"])
def test_a_zero_grad_between_backward_and_step(torch, order, to_none):
    model, X = torch.nn.Linear(3, 2), torch.randn(5, 3)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)

    def backward():
        model(X).square().mean().backward()

    def step():
        for letter in order:
            if letter == "b":
                backward()
            elif letter == "z":
                optimizer.zero_grad(set_to_none=to_none)
            elif letter == "g":  # gradients of one's own
                for parameter in model.parameters():
                    parameter.grad = parameter.grad.sign()
            else:
                optimizer.step(backward if letter == "c" else None)

    assert kinds(step) == (["erased"] if order == "bzs" else [])


def test_a_hidden_layer_of_equal_weights(torch):
    nn = torch.nn
    net = nn.Sequential(nn.Conv2d(1, 4, 3), nn.Tanh(), nn.Flatten(), nn.Linear(16, 1))
    for parameter in net.parameters():
        nn.init.constant_(parameter, 0.1)
    [finding] = gv.diagnose(net, torch.randn(5, 1, 4, 4))
    assert "All 4 hidden units" in finding.message and "nn.init" in finding.cure


def test_backward_twice(torch):
    w = torch.tensor([1.0, 2.0], requires_grad=True)
    (w * w).sum().backward()
    assert kinds(lambda: (w * w).sum()) == []
    (w * w).sum().backward()
    assert "2 times" in gv.diagnose(lambda: (w * w).sum())[0].message


def test_dead_units_and_vanishing_gradients_have_pytorchs_cures(torch):
    nn, X = torch.nn, torch.randn(32, 16)
    dead = nn.Sequential(nn.Linear(16, 16), nn.ReLU(), nn.Linear(16, 1))
    assert kinds(dead, X) == []
    nn.init.constant_(dead[0].bias, -10)
    assert kinds(dead, X) == ["dead-relu"]
    deep = nn.Sequential(*(layer for _ in range(10) for layer in (nn.Linear(16, 16), nn.Sigmoid())))
    [finding] = gv.diagnose(deep, X)
    assert finding.kind == "vanishing" and "nn.init" in finding.cure and "gv." not in finding.cure


def test_check_follows_code_that_makes_float32_on_the_way(torch):
    model, pixels = torch.nn.Linear(2, 1), torch.tensor([[3, 200]], dtype=torch.uint8)
    assert gv.check(lambda: model(pixels / 255).tanh().sum()).verdict == "pass"
    assert gv.check(lambda: model(pixels.type(torch.FloatTensor)).sum()).verdict == "pass"


@pytest.mark.parametrize("factor, verdict", [(1, "pass"), (2, "fail")])
def test_a_function_that_returns_float32_inside_a_model(torch, factor, verdict):
    class Sine(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return torch.from_numpy(np.sin(x.detach().numpy()).astype(np.float32))

        @staticmethod
        def backward(ctx, g):
            return factor * g * ctx.saved_tensors[0].cos()

    first, last, X = torch.nn.Linear(2, 2), torch.nn.Linear(2, 1), torch.randn(3, 2)
    assert gv.check(lambda: last(Sine.apply(first(X))).sum()).verdict == verdict


def test_a_target_network_is_no_accident_but_half_a_model_is(torch):
    nn, X = torch.nn, torch.randn(5, 3)
    online, target = (nn.Sequential(nn.Linear(3, 3), nn.Linear(3, 1)) for _ in range(2))
    quietly = torch.no_grad()(lambda model: model(X))

    def loss():
        return (online(X) - quietly(target)).square().mean()

    assert kinds(loss) == []
    assert set(kinds(loss, wrt=target)) == {"disconnected"}
    assert set(kinds(lambda: online[1](quietly(online[0])).sum())) == {"disconnected"}
    assert set(kinds(lambda: (online(X) - target(X).detach()).sum())) == {"disconnected"}
    assert set(kinds(lambda: quietly(online).sum())) == {"disconnected"}


def test_the_cure_for_a_nan_is_in_pytorchs_words(torch):
    [finding] = gv.diagnose(lambda x: x.log().sum(), -torch.ones(2))
    assert "x.clamp(min=" in finding.cure


@pytest.mark.parametrize("clears", [True, False])
def test_a_gan_may_leave_a_gradient_that_it_clears_before_the_next_update(torch, clears):
    maker, judge, X = torch.nn.Linear(2, 2), torch.nn.Linear(2, 1), torch.randn(4, 2)
    of_maker, of_judge = (torch.optim.SGD(m.parameters(), 0.01) for m in (maker, judge))

    def step():
        if clears:
            of_judge.zero_grad()
        fake = maker(X)
        (judge(fake.detach()) - judge(X)).tanh().mean().backward()
        of_judge.step()
        of_maker.zero_grad()
        judge(fake).square().mean().backward()
        of_maker.step()

    step()
    assert kinds(step) == ([] if clears else ["accumulated"])
