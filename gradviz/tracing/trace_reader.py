"""Read a Trace from JSON. Every field is checked, so that views can trust what they are given."""

import inspect
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from types import MappingProxyType, NoneType
from typing import Any, Literal, get_args

import numpy as np

from gradviz.base.errors import FormatError
from gradviz.base.jsondata import decode, reading
from gradviz.ops.op import REGISTRY, Op, is_literal
from gradviz.tracing.model import GradState, Kind, Read, SourceLine, Step, TraceNode
from gradviz.tracing.trace_json import MOST_CHARACTERS, MOST_ENTRIES, VERSION, checksum

Record = Mapping[str, Any]

_KINDS = {str: "text", int: "a whole number", bool: "true or false", list: "a list"}
_HIGHEST_ORDER = 1000


def read_trace(text: str | bytes) -> dict[str, Any]:
    """The fields of the Trace."""
    if isinstance(text, (str, bytes)) and len(text) > MOST_CHARACTERS:
        raise FormatError(
            f"This text has {len(text):,} characters, and a trace has at most {MOST_CHARACTERS:,}."
        )
    with reading(text, "trace", VERSION) as document, np.errstate(all="ignore"):
        mode = _choice(document, "mode", Literal["reverse", "forward"])
        nodes: list[TraceNode] = []
        for k, record in enumerate(_list(document, "nodes", dict)):
            with _within(f"node {k}"):
                nodes.append(_node(record, nodes))
        if len({node.name for node in nodes}) < len(nodes):
            raise ValueError("two nodes have the same name")
        steps = []
        for k, record in enumerate(_list(document, "steps", dict)):
            with _within(f"step {k}"):
                steps.append(_step(record, nodes, mode))
        reads = []
        for k, record in enumerate(_list(document, "reads", dict)):
            with _within(f"read {k}"):
                node = _position(record["node"], len(nodes))
                reads.append(Read(node, _field(record, "how", str), _line(record)))
        outputs, wrt = (_positions(document, key, len(nodes)) for key in ("outputs", "wrt"))
        of, notes = _list(document, "of", str), _list(document, "notes", str)
        if not outputs or not of:
            raise ValueError('"outputs" or "of" is empty')
        _check_sums(nodes, steps, mode, seeds=wrt if mode == "forward" else outputs)
        if "checksum" in document and document["checksum"] != checksum(nodes, steps):
            raise ValueError('a number was changed (if on purpose, delete the "checksum" field)')
    lists = {"nodes": tuple(nodes), "steps": tuple(steps), "reads": tuple(reads)}
    return {**lists, "outputs": outputs, "wrt": wrt, "mode": mode, "of": of, "notes": notes}


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{place} has no {error}") from None
    except (ValueError, TypeError, IndexError, ArithmeticError, MemoryError) as error:
        raise ValueError(f"in {place}, {str(error).rstrip('.')}") from None


def _checked(value: Any, key: str, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise ValueError(f'"{key}" holds {value!r:.40}, not {_KINDS.get(kinds[0], "an object")}')
    if isinstance(value, str):
        value.encode()  # half of a surrogate pair would fail much later, when a view is saved
    return value


def _field(record: Record, key: str, *kinds: type) -> Any:
    return _checked(record[key], key, *kinds)


def _list(record: Record, key: str, kind: type) -> tuple[Any, ...]:
    return tuple(_checked(entry, key, kind) for entry in _field(record, key, list))


def _choice(record: Record, key: str, literal: Any) -> Any:
    if _field(record, key, str) not in get_args(literal):
        raise ValueError(f'"{key}" is {record[key]!r:.40}, not one of {get_args(literal)}')
    return record[key]


def _position(value: Any, count: int) -> int:
    if type(value) is not int or not 0 <= value < count:
        raise ValueError(f"{value!r:.40} is not the position of an earlier node")
    return value


def _positions(record: Record, key: str, count: int) -> tuple[int, ...]:
    return tuple(_position(entry, count) for entry in _field(record, key, list))


def _line(record: Record) -> SourceLine | None:
    line = _field(record, "line", dict, NoneType)
    if line is None:
        return None
    return SourceLine(
        _field(line, "file", str), _field(line, "number", int), _field(line, "text", str)
    )


def _numbers(record: Record, key: str, may_be_literal: bool = False) -> Any:
    value = decode(record[key])
    if may_be_literal and is_literal(value):
        float(value)  # a whole number can be too long for any arithmetic
    elif not isinstance(value, (np.ndarray, np.generic)):
        raise ValueError(f'"{key}" holds {record[key]!r:.40}, not an array')
    elif math.prod(size or 1 for size in value.shape) > MOST_ENTRIES:
        raise ValueError(f'"{key}" is larger than the limit of {MOST_ENTRIES:,} entries')
    return value


def _derivative(record: Record, key: str, shape: tuple[int, ...], optional: bool = False) -> Any:
    if optional and record[key] is None:
        return None
    value = _numbers(record, key)
    if value.shape != shape or value.dtype.kind != "f":
        raise ValueError(
            f'"{key}" is {value.dtype} of shape {value.shape}, not floats of shape {shape}'
        )
    return value


def _node(record: Record, earlier: list[TraceNode]) -> TraceNode:
    kind, op_name = _choice(record, "kind", Kind), _field(record, "op", str, NoneType)
    parents = _positions(record, "parents", len(earlier))
    args = {key: decode(value) for key, value in _field(record, "args", dict).items()}
    tracked, is_built_in = _field(record, "tracked", bool), _field(record, "built_in", bool)
    value = _numbers(record, "value", may_be_literal=op_name is None and not tracked)
    shape = np.shape(value)
    if (kind == "operation") != (op_name is not None) or (op_name is None and (parents or args)):
        raise ValueError('"kind", "op" and "parents" disagree on whether this is an operation')
    if op_name is None and tracked != (kind == "parameter"):
        raise ValueError('"kind" and "tracked" disagree on whether this is a parameter')
    if tracked and value.dtype.kind != "f":
        raise ValueError(f"a tracked value is {value.dtype}, not a float")
    operation = None
    if is_built_in:
        if op_name not in REGISTRY:
            raise ValueError(f"this gradviz has no operation {op_name!r:.40}")
        operation = REGISTRY[op_name]
        _check_call(operation, [earlier[k].value for k in parents], args, shape)
    state = _choice(record, "grad_state", GradState)
    if (record["grad"] is None) == (state in ("known", "recomputed")):
        raise ValueError(f'"grad" does not fit the "grad_state" {state!r}')
    scope, scope_ids = _list(record, "scope", str), _list(record, "scope_ids", int)
    if len(scope) != len(scope_ids):
        raise ValueError('"scope" and "scope_ids" differ in length')
    if not 0 <= _field(record, "order", int) <= _HIGHEST_ORDER:
        raise ValueError(f'"order" is not between 0 and {_HIGHEST_ORDER}')
    return TraceNode(
        id=len(earlier),
        name=_field(record, "name", str),
        is_named=_field(record, "is_named", bool),
        kind=kind,
        op=op_name,
        args=MappingProxyType(args),
        parents=parents,
        value=value,
        tracked=tracked,
        grad=_derivative(record, "grad", shape, optional=True),
        grad_state=state,
        grad_name=_field(record, "grad_name", str, NoneType),
        tangent=_derivative(record, "tangent", shape, optional=True),
        line=_line(record),
        scope=scope,
        scope_ids=scope_ids,
        order=record["order"],
        operation=operation,
    )


def _check_call(op: Op, inputs: list[Any], args: Record, shape: tuple[int, ...]) -> None:
    """Views run this operation and its rules again, so it must work and make the stated shape."""
    is_ufunc = isinstance(op.forward, np.ufunc)
    for key, argument in args.items():
        if key == "out" or is_ufunc:
            raise ValueError(f"{op.name} has no argument {key!r:.40}")
        if key in ("shape", "axes", "key") and not isinstance(argument, tuple):
            raise ValueError(f'"{key}" is not a list')
        if key == "shape" and math.prod(size or 1 for size in argument) > MOST_ENTRIES:
            raise ValueError(f'"shape" is larger than the limit of {MOST_ENTRIES:,} entries')
    if isinstance(op.forward, np.ufunc) and len(inputs) != op.forward.nin:
        raise ValueError(f"{op.name} takes {op.forward.nin} input(s), not {len(inputs)}")
    if op.role == "random":
        return
    if signature := _rule_signature(op):
        signature.bind("g", "out", *inputs, **args)
    made = np.broadcast_shapes(*map(np.shape, inputs)) if op.kind == "elementwise" else shape
    if made == shape:
        # As NumPy's numbers, since Python's own 9 ** 999999999 would not end.
        operands = [np.float64(x) if op.name == "pow" and is_literal(x) else x for x in inputs]
        made = np.shape(op.forward(*operands, **args))
    if made != shape:
        raise ValueError(f"{op.name} of these parents has the shape {made}, not {shape}")


@cache
def _rule_signature(op: Op) -> inspect.Signature | None:
    return next((inspect.signature(rule) for rule in (op.joint_rule, *op.rules) if rule), None)


def _step(record: Record, nodes: list[TraceNode], mode: str) -> Step:
    node, parent = (nodes[_position(record[key], len(nodes))] for key in ("node", "parent"))
    operand = _field(record, "operand", int)
    if operand < 0 or node.parents[operand : operand + 1] != (parent.id,):
        raise ValueError(f"node {parent.id} is not input {operand} of node {node.id}")
    source, target = (parent, node) if mode == "forward" else (node, parent)
    local = None if record["local"] is None else _numbers(record, "local", may_be_literal=True)
    return Step(
        node.id,
        operand,
        parent.id,
        _derivative(record, "upstream", source.shape),
        local,
        _derivative(record, "contribution", target.shape),
        _derivative(record, "total", target.shape),
    )


def _check_sums(
    nodes: list[TraceNode], steps: list[Step], mode: str, seeds: tuple[int, ...]
) -> None:
    """A step that was lost or edited shows as a running sum that does not add up."""
    is_forward = mode == "forward"
    totals: dict[int, Any] = {}
    for k, step in enumerate(steps):
        source, target = (step.parent, step.node) if is_forward else (step.node, step.parent)
        if not _agree(totals.get(source, step.upstream), step.upstream):
            raise ValueError(f'in step {k}, "upstream" is not what reached node {source}')
        is_seeded = target in seeds and target not in totals  # a seed is not a step
        if not is_seeded and not _agree(step.total, totals.get(target, 0), step.contribution):
            raise ValueError(f'in step {k}, "total" is not the sum of the contributions so far')
        totals[target] = step.total
    for node in nodes:
        final = node.tangent if is_forward else node.grad
        is_from_steps = node.grad_name is None and (node.id in totals or node.id not in seeds)
        if final is not None and is_from_steps and not _agree(final, totals.get(node.id, 0)):
            raise ValueError(f"the steps that reach node {node.id} do not add up to its derivative")


def _agree(total: Any, *parts: Any) -> bool:
    """Do the parts add up, as nearly as a program that rewrote the file with 15 digits allows?"""
    expected = sum(parts)
    is_near = abs(total - expected) <= 1e-12 * sum(map(abs, parts))
    return bool(np.all(is_near | (total == expected) | (np.isnan(total) & np.isnan(expected))))
