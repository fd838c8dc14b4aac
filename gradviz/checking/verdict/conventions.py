"""Code that is right under another convention, or right only by luck, gets no verdict."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from gradviz.base.text import format_number
from gradviz.checking.claims.claim import Claim, listed
from gradviz.checking.claims.forms import argument_leaves
from gradviz.checking.claims.keys import is_numbers
from gradviz.checking.verdict.answers import Answers, AtPoint
from gradviz.checking.verdict.outcome import Outcome
from gradviz.engine.core.node import Node
from gradviz.engine.passes.replay import replay
from gradviz.ops.elementwise.arithmetic import add
from gradviz.ops.elementwise.elementary import log, log2, log10
from gradviz.tracing.subjects.recording import Recording
from gradviz.tracing.subjects.subject import GraphSubject

_LARGEST_GUARD = 1e-3  # of the constant in log(p + 1e-5)


def other_reading(outcome: Outcome, claim: Claim, is_layer: bool) -> str:
    """Why the verdict may not be believed; or nothing."""
    if outcome.verdict == "inconclusive" or claim.plain is None or len(claim.problem.rows) > 1:
        return ""
    answers = Answers(claim, outcome)
    if outcome.verdict == "pass":
        is_plain = any(x.size > 1 and np.ptp(x) == 0 for x in claim.problem.point.values())
        return _lucky(answers) if is_layer or is_plain else ""
    if not (wrong := answers.wrong(claim.values)):
        return ""
    doubts = [_reordered] if is_layer or claim.is_in_order else []
    doubts += [_averaged, _decayed, _with_momentum] if is_layer else []
    return next(filter(None, (doubt(answers, wrong) for doubt in (*doubts, _unguarded))), "")


def _lucky(answers: Answers) -> str:
    """Weights that start as ones or zeros hide the factors that are forgotten."""
    author = answers.claim.author
    with suppress(Exception):  # the code need not accept another point
        there = answers.elsewhere
        if there and there.trace and author and (wrong := there.wrong(author(there.point))):
            return (
                f"Your gradient with respect to {listed(wrong)} is right at these arguments, but "
                "wrong at others nearby. Ones and zeros hide slips, and so does a global variable "
                "in place of the cache. Check with random arguments and weights."
            )
    return ""


def _reordered(answers: Answers, wrong: list[str]) -> str:
    values = answers.claim.values
    if not wrong[1:] or any("[" in name for name in wrong):  # a list or dict fixes its own order
        return ""
    owners = [
        next((k for k in wrong if not answers.wrong({k: values[name]})), "") for name in wrong
    ]
    if sorted(owners) != sorted(wrong):
        return ""
    return (
        f"Your gradients are right, but in another order: those of {listed(owners)} stand where "
        f"those of {listed(wrong)} are expected. Return them in the order of the arguments."
    )


def _averaged(answers: Answers, wrong: list[str]) -> str:
    values = answers.claim.values
    for size in _batch_sizes(answers, wrong):
        if not answers.wrong({name: size * values[name] for name in wrong}):
            return (
                f"The gradients of {listed(wrong)} are exactly 1/{size} of the right ones. That is "
                "right if your course averages over the batch here, and not in the loss. If it "
                "does not, take the division out."
            )
    return ""


def _batch_sizes(answers: Answers, weights: list[str]) -> list[int]:
    """What the number of examples may be, if these are all of the layer's weights.

    Examples lie along the first axis, or in the columns of a matrix. The output and the data have
    them there, and whatever else has a gradient is data.
    """
    claim = answers.claim
    assert claim.plain is not None
    out = claim.problem.outputs[0]
    others = {k: np.shape(x) for k, x in argument_leaves(claim.plain).items() if is_numbers(x)}
    others = {k: shape for k, shape in others.items() if k not in weights}
    sizes = []
    for axis in (0, -1) if out.ndim == 2 else (0,) if out.ndim else ():
        data = {k for k, shape in others.items() if shape and shape[axis] == out.shape[axis]}
        if data and data >= claim.values.keys() - weights:
            sizes.append(out.shape[axis])
    # Where both would do, as in a layer norm, the one that every weight has is the width.
    shapes = [answers.point[name].shape for name in weights]
    return [n for n in sizes if not all(n in shape for shape in shapes)] or sizes


def _input(answers: Answers) -> str:
    """The layer's first argument, as against its weights."""
    assert answers.claim.plain is not None
    return answers.claim.plain.parameters[0]


def _decayed(answers: Answers, wrong: list[str]) -> str:
    values, point, first = answers.claim.values, answers.point, wrong[0]
    if answers.claim.problem.misshapen or _input(answers) in wrong or point[first].size < 2:
        return ""
    clues = answers.clues(first)
    [rate] = clues.solve(clues.measure(values[first]) - clues.expected, point[first])
    # At a rate of 1, the sum was begun from a copy of the weights and not from zeros.
    is_a_rate = rate > 0 and not np.isclose(rate, 1, 1e-3)
    if not is_a_rate or answers.wrong({k: values[k] - rate * point[k] for k in wrong}):
        return ""
    return (
        f"Your gradient of {listed(wrong)} is the right one plus {format_number(rate, 4)} times "
        "the weights. That is right if the layer adds weight decay, which its forward pass does "
        "not show. To check it, set the decay to 0."
    )


def _with_momentum(answers: Answers, wrong: list[str]) -> str:
    values = answers.claim.values
    if (
        not answers.claim.has_momentum
        or answers.claim.problem.misshapen
        or _input(answers) in wrong
    ):
        return ""
    clues = answers.clues(wrong[0])
    [factor] = clues.solve(clues.expected, values[wrong[0]])
    if not np.isfinite(factor) or answers.wrong({k: factor * values[k] for k in wrong}):
        return ""
    return (
        f"What the layer keeps for {listed(wrong)} holds on to a part of its old value, as with "
        f"momentum, and takes in {format_number(1 / factor, 4)} times the right gradient. That is "
        "a step and not a gradient. To check it, keep the gradient itself under that name."
    )


def _unguarded(answers: Answers, wrong: list[str]) -> str:
    """The textbook's gradient leaves out the constant that keeps a logarithm finite."""
    claim = answers.claim
    if claim.subject is None or answers.trace is None:
        return ""
    recording, wrt = claim.subject.record()
    if not (guards := list(dict.fromkeys(_guards(recording.nodes)))):
        return ""
    twins = replay(recording.nodes, dict.fromkeys(guards, np.float64(0)))
    outputs, wrt = [twins[node] for node in recording.outputs], [twins[node] for node in wrt]
    graph = GraphSubject(Recording(outputs, wrt), wrt)
    bare = AtPoint(claim, answers.point, claim.trace_of(graph), answers.rtol)
    if bare.trace is None or bare.wrong(claim.values):
        return ""
    guard = format_number(guards[0].value, 4)
    return (
        f"Your gradient of {listed(wrong)} is right for log(p), but the function has "
        f"log(p + {guard}), whose gradient differs. Courses often leave that constant out of the "
        "backward pass. To get a verdict, take it out of the function while you check."
    )


def _guards(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        if node.op is not None and node.op.meant in (log, log2, log10):
            total = node.parents[0]
            for term in total.parents if total.op is not None and total.op.meant is add else ():
                if (
                    term.op is None
                    and np.ndim(term.value) == 0
                    and 0 < term.value <= _LARGEST_GUARD
                ):
                    yield term
