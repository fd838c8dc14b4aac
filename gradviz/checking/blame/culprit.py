"""Who is to blame for a failure: an operation's rule, or a cut in the graph."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from gradviz.base.context import STEERING
from gradviz.base.errors import RuleError
from gradviz.base.finite import is_finite
from gradviz.checking.blame.patterns import Slip
from gradviz.checking.blame.rules import rule_slip
from gradviz.checking.numeric.judgement import judge, place
from gradviz.checking.numeric.problem import entry_name, graph_functions, nearby
from gradviz.checking.verdict.exact import Budget
from gradviz.checking.verdict.outcome import Outcome, examine_engine
from gradviz.engine.core.graph import ancestry
from gradviz.engine.core.node import Node
from gradviz.engine.passes.replay import replay, twin
from gradviz.ops.identity import stop_grad_op
from gradviz.ops.op import Op
from gradviz.tracing.model import SourceLine
from gradviz.tracing.subjects.copies import rerecorded
from gradviz.tracing.subjects.recording import Recording
from gradviz.tracing.subjects.subject import GraphSubject, Subject

_MOST_SUSPECTS = 300


@dataclass(frozen=True)
class Culprit:
    """Where a check failed, and the likely cause. Whatever is not known is None.

    `line` is in the forward pass. `backward_line` is the first line of the user's own backward
    code that computes a wrong value, and `cure` is that line as it was tried and found right.
    """

    op: str | None = None
    line: SourceLine | None = None
    name: str | None = None  # of the variable whose gradient is wrong
    index: tuple[int, ...] | None = None  # of its worst entry
    expected: float | None = None
    found: float | None = None
    slip: str | None = None  # the kind of slip, such as "sign"
    explanation: str = ""
    _derivative: str = ""  # what the worst entry is called
    backward_line: SourceLine | None = None
    cure: str | None = None
    _gives: str = ""  # the value on the backward line, beside the right one
    _edges: tuple[tuple[int, int], ...] = ()  # the wrong steps of the Trace: node and operand
    _wrong_node: int | None = None  # of the Trace, whose gradient is the first to be wrong
    _caveat: str = ""  # why the cure may be right only by chance
    _others: tuple[tuple[SourceLine, str | None], ...] = ()  # less likely lines, with their cures

    def _with(self, slip: Slip | None, lead: str = "") -> "Culprit":
        text = " ".join(filter(None, [lead, slip and slip.text]))
        return replace(self, slip=slip.kind if slip else None, explanation=text)


def worst_entry(outcome: Outcome) -> Culprit:
    problem, fault = outcome.problem, outcome.fault
    name, index = problem.locate(fault.entry)
    label = problem.derivative(fault.row, entry_name(name, index))
    if fault.direction is not None:
        label = f"the slope along {place(problem, fault.direction)}"
    return Culprit(
        name=name,
        index=index if fault.direction is None else None,
        expected=fault.expected,
        found=fault.found,
        _derivative=label,
    )


def at_node(culprit: Culprit, recording: Recording, node: Node, site: Any = None) -> Culprit:
    site = site or node.site
    line = recording.line or (site and SourceLine(site.file, site.line, site.text))
    return replace(culprit, op=node.op.name if node.op else None, line=line)


def _at_rule(culprit: Culprit, recording: Recording, node: Node) -> Culprit:
    line = node.op.backward_line if node.op else None
    return replace(at_node(culprit, recording, node), backward_line=line and SourceLine(*line))


def blame_engine(outcome: Outcome, order: int, budget: Budget) -> Culprit:
    subject, culprit = outcome.subject, worst_entry(outcome)
    assert subject is not None
    recording = subject.record()[0]
    if order == 1 and (found := blame_cut(outcome, culprit) or _birth_of_nan(subject, culprit)):
        return found
    budget = budget if outcome.numeric.verdict != "fail" else Budget(0)
    on_kink = None
    for node, alone in suspects(subject):
        local = examine_engine(alone, order, outcome.rtol, budget)
        if local.verdict == "fail":
            slip, lead = rule_slip(node, local)
            is_sure = slip is not None and slip == _slip_elsewhere(alone, order, outcome.rtol)
            return _at_rule(culprit, recording, node)._with(slip if is_sure else None, lead)
        if local.numeric.cause in ("kink", "jump"):
            on_kink = on_kink or node
    if on_kink is not None:
        text = (
            "The function is smooth here, but this operation is on its kink, where its gradient "
            "is only a convention. Write the function without the kink, or check nearby."
        )
        return at_node(culprit, recording, on_kink)._with(Slip("kink", text))
    if outcome.exact.confirms_rules:
        text = (
            "Every rule is right, but their result is lost to rounding. Write the function so "
            "that nearly equal numbers are not subtracted."
        )
        return culprit._with(Slip("cancellation", text))
    return culprit._with(None, "No single operation fails when it is checked on its own.")


def _slip_elsewhere(alone: Subject, order: int, rtol: float) -> Slip | None:
    """At one point, any wrong number is some multiple of the right one."""
    for point in nearby(alone.point):
        with suppress(Exception):  # the operation need not accept it
            moved = alone.at(point)
            if (local := examine_engine(moved, order, rtol, Budget(0))).verdict == "fail":
                return rule_slip(moved.record()[0].outputs[0], local)[0]
    return None


def blame_error(subject: Subject, order: int, error: RuleError) -> Culprit:
    """For a rule that raises, or that returns the wrong shape."""
    slip = Slip("shape", str(error)) if "returned the shape" in str(error) else None
    culprit = Culprit()._with(slip, "" if slip else str(error))
    for node, alone in suspects(subject):
        try:
            examine_engine(alone, order, 1.0, Budget(0))
        except RuleError:
            return _at_rule(culprit, subject.record()[0], node)
    return culprit


def suspects(subject: Subject, only: Callable[[Op], bool] = bool) -> Iterator[tuple[Node, Subject]]:
    """Operations, each as a subject of its own: the user's first, and in backward order."""
    recording = subject.record()[0]
    nodes = [node for node in recording.nodes[::-1] if node.tracked and node.op and only(node.op)]
    seen: dict[Any, int] = {}

    def rank(node: Node) -> tuple[bool, bool]:  # every kind of operation gets an early turn
        kind = node.op and node.op.name
        seen[kind] = seen.get(kind, 0) + 1
        return seen[kind] > 20, node.op is not None and node.op.role != "user"

    for node in sorted(nodes, key=rank)[:_MOST_SUSPECTS]:
        inputs = [twin(parent, parent.value, None, parent.tracked) for parent in node.parents]
        if variables := [each for each in inputs if each.tracked]:
            pairs = zip(inputs, node.parents, strict=True)
            names = {each: recording.names.get(old, "input") for each, old in pairs}
            alone = twin(node, node.value, tuple(inputs), True)
            yield node, GraphSubject(Recording([alone], given=names), variables)


def blame_cut(outcome: Outcome, culprit: Culprit) -> Culprit | None:
    """A value that left the graph, if the claim is right once that is held constant."""
    assert outcome.subject is not None
    recording, wrt = outcome.subject.record()
    stops = [node for node in recording.nodes if _stops_gradient(node)]
    reads = [read for read in recording.reads if read[1] not in STEERING and read[0].tracked]

    def explains(held: list[Node]) -> bool:
        twins = replay(ancestry(recording.nodes, tracked_only=False), {}, cut=held)
        again = GraphSubject(rerecorded(recording, twins), [twins[node] for node in wrt])
        point, evaluate, outputs = graph_functions(again)
        problem = replace(outcome.problem, point=point, evaluate=evaluate)
        return judge(replace(problem, outputs=[*outputs.values()]), outcome.rtol).verdict == "pass"

    end = "With that value held constant the gradient is right. If that is not meant, remove it."
    if reads and explains([]):  # a replay holds whatever was read
        node, how, site = reads[0]
        text = f"`.{how}` takes {recording.names[node]} off the graph, as a stop_grad does. {end}"
    elif stops and explains(stops):
        needed = (n for n in stops[:10] if not explains([k for k in stops if k is not n]))
        node, site = next(needed, stops[0]), None
        how = "stop_grad" if node.op is stop_grad_op else "no_grad"
        text = f"A {how} explains the difference. {end}"
    else:
        return None
    return replace(at_node(culprit, recording, node, site), op=how)._with(Slip("stop_grad", text))


def _stops_gradient(node: Node) -> bool:
    if node.op is None or node.tracked or not any(parent.tracked for parent in node.parents):
        return False
    return node.op is stop_grad_op or (node.op.role != "constant" and node.value.dtype.kind == "f")


def _birth_of_nan(subject: Subject, culprit: Culprit) -> Culprit | None:
    if is_finite(culprit.found):
        return None
    trace = subject.trace()
    step = next((step for step in trace.steps if not is_finite(step.contribution)), None)
    if step is None:
        return None
    node = trace[step.node]
    text = (
        f"The function is smooth here, but the step back through {node.op} gives NaN or infinity. "
        "Keep its input inside its domain, even in a branch that `where` throws away."
    )
    return replace(culprit, op=node.op, line=node.line)._with(Slip("not finite", text))
