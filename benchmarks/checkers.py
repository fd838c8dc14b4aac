"""Spoil every derivative rule, and see which gradient checkers notice."""

import time
import warnings
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

import gradviz as gv
from tests.op_samples import DIFFERENTIABLE
from tests.student_losses import LOSSES, data


def _first_entry_dropped(rule, g, *rest):
    share = rule(g, *rest)
    return share * (np.arange(np.size(share)) > 0).reshape(np.shape(share))


SPOILS = {
    "sign": lambda rule, *values: -rule(*values),
    "doubled": lambda rule, *values: 2 * rule(*values),
    "0.01% off": lambda rule, *values: 1.0001 * rule(*values),
    "upstream forgotten": lambda rule, g, *rest: rule(g * 0 + 1, *rest),
    "input for output": lambda rule, g, out, x, *rest: rule(g, x, out, *rest),
    "entry dropped": _first_entry_dropped,
}

# Each is (unit of the inputs, unit of the output, constant added to the output).
PLAIN = (1.0, 1.0, 0.0)
AWKWARD = [(1e-8, 1.0, 0.0), (1e8, 1.0, 0.0), (1.0, 1e-10, 0.0), (1.0, 1e10, 0.0), (1.0, 1.0, 1e6)]


def rules():
    """For each rule of each operation, the sample in which its input is largest."""
    found = {}
    for sample in DIFFERENTIABLE:
        for index in sample.wrt:
            key = (sample.op.name, index)
            if key not in found or sample.inputs[index].size > found[key].inputs[index].size:
                found[key] = sample
    return [(sample, index) for (_, index), sample in found.items()]


def spoilt(sample, index, spoil):
    """The sample, with a copy of its operation in which one rule is wrong."""
    op = sample.op
    if op.joint_rule is None:

        def rule(*values, **args):
            return spoil(partial(op.rules[index], **args), *values)

        changed = [rule if k == index else old for k, old in enumerate(op.rules)]
        return replace(sample, op=replace(op, rules=changed))

    def joint_rule(*values, **args):
        shares = list(op.joint_rule(*values, **args))
        shares[index] = spoil(lambda *given: op.joint_rule(*given, **args)[index], *values)
        return shares

    return replace(sample, op=replace(op, joint_rule=joint_rule))


class Case:
    """A scalar function of one flat vector, with the operation among several others."""

    def __init__(self, sample, scale):
        self.sample, (self.unit, self.gain, self.offset) = sample, scale
        self.x = np.concatenate([np.ravel(value) for value in sample.point]) * self.unit

    def __call__(self, x):
        ends = np.cumsum([0, *(value.size for value in self.sample.point)])
        parts = [
            np.reshape(x[start:end] / self.unit, value.shape)
            for start, end, value in zip(ends, ends[1:], self.sample.point, strict=False)
        ]
        return self.gain * self.sample.loss(*parts) + self.offset

    def __str__(self):
        return f"{self.sample}, inputs × {self.unit:g}, output × {self.gain:g} + {self.offset:g}"

    def value(self, x):
        """The same function, as code that cannot be traced."""
        return float(self(np.asarray(x)))

    def gradient(self, x):
        return gv.grad(self)(np.asarray(x))


def cases():
    """(case, is its gradient right, is its scale awkward). A harmless spoil is left out."""
    turn = 0
    for sample, index in rules():
        for scale in (PLAIN, *AWKWARD):
            yield Case(sample, scale), True, scale != PLAIN
        plain = Case(sample, PLAIN)
        right = plain.gradient(plain.x)
        for spoil in SPOILS.values():
            wrong = spoilt(sample, index, spoil)
            try:
                found = Case(wrong, PLAIN).gradient(plain.x)
            except (ValueError, IndexError, TypeError):  # the shapes do not allow this slip
                continue
            if np.allclose(found, right, rtol=1e-5, atol=1e-12):
                continue
            turn += 1
            yield Case(wrong, PLAIN), False, False
            yield Case(wrong, AWKWARD[turn % len(AWKWARD)]), False, True


def by_torch(case):
    import torch

    class Wrapped(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.x = x.detach().numpy().copy()
            return torch.tensor(case.value(ctx.x), dtype=torch.float64)

        @staticmethod
        def backward(ctx, g):
            return g * torch.from_numpy(case.gradient(ctx.x))

    x = torch.tensor(case.x, requires_grad=True)
    return "pass" if torch.autograd.gradcheck(Wrapped.apply, x, raise_exception=False) else "fail"


def by_scipy(case):
    from scipy.optimize import check_grad

    # It returns an error and no verdict. This threshold lies between its own error and 0.01%.
    error = check_grad(case.value, case.gradient, case.x)
    return "pass" if error <= 1e-5 * np.linalg.norm(case.gradient(case.x)) else "fail"


def judged(checker, case):
    try:
        return checker(case)
    except np.linalg.LinAlgError:  # a fixed step left the domain
        return "inconclusive"


def accuracy():
    others = {
        "gv.check, finite differences alone": (
            lambda case: gv.check(case.value, case.x, grad=case.gradient).verdict
        ),
        "torch.autograd.gradcheck": by_torch,
        "scipy.optimize.check_grad": by_scipy,
    }
    counts, totals, culprits = defaultdict(Counter), Counter(), 0
    misses = []
    for case, is_right, is_awkward in cases():
        report = gv.check(case, case.x)
        culprits += not is_right and getattr(report.culprit, "op", None) == case.sample.op.name
        totals[is_right, is_awkward] += 1
        verdicts = {"gv.check": report.verdict, **{k: judged(f, case) for k, f in others.items()}}
        for name, verdict in verdicts.items():
            counts[name][is_right, is_awkward, verdict] += 1
            if name.startswith("gv") and verdict != ("pass" if is_right else "fail"):
                misses.append(f"{name}: {verdict} for a {'right' if is_right else 'wrong'} {case}")
        if report.verdict == "fail" and report.culprit.op != case.sample.op.name:
            misses.append(f"gv.check: blamed {report.culprit.op} for a wrong {case}")

    right, wrong = (totals[kind, False] + totals[kind, True] for kind in (True, False))
    print("## Gradient checkers\n")
    print(
        f"{len(rules())} rules of {len({s.op.name for s, _ in rules()})} operations. Right "
        f"gradients: {totals[True, False]} plain + {totals[True, True]} awkward = {right}. "
        f"Wrong: {totals[False, False]} + {totals[False, True]} = {wrong}. "
        "Each cell is plain + awkward.\n"
    )
    print("| Checker | False passes | False fails | Inconclusive | Right culprit |")
    print("|---|---|---|---|---|")
    for name, count in counts.items():
        kinds = ([(False, "pass")], [(True, "fail")], [(k, "inconclusive") for k in (True, False)])
        cells = [
            " + ".join(str(sum(count[k, hard, v] for k, v in kind)) for hard in (False, True))
            for kind in kinds
        ]
        named = f"{culprits} ({culprits / wrong:.1%})" if name == "gv.check" else "names none"
        print(f"| {name} | {' | '.join(cells)} | {named} |")
    print("", *(f"- {miss}" for miss in misses), sep="\n")


def timings():
    rng = np.random.default_rng(0)
    nn = gv.nn
    model = nn.Sequential(nn.Linear(784, 128, rng=rng), nn.ReLU(), nn.Linear(128, 10, rng=rng))
    images, labels = rng.normal(size=(64, 784)), rng.integers(10, size=64)
    network = partial(gv.check, lambda: nn.cross_entropy(model(images), labels))
    checks = {"network of 101,770 parameters, batch of 64": network}
    for loss in LOSSES:
        name = f"{loss.__name__.replace('_', ', ')}, 3073 x 10, batch of 500"
        checks[name] = partial(gv.check, loss, *data(), 0.1, grad=True)
    print("\n| Check | Verdict | CPU seconds |\n|---|---|---|")
    for name, run in checks.items():
        start = time.process_time()
        verdict = run().verdict
        print(f"| {name} | {verdict} | {time.process_time() - start:.1f} |", flush=True)


def main():
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # spoilt rules may give NaN
        accuracy()
    timings()


if __name__ == "__main__":
    main()
