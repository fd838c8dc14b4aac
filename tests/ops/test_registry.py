"""Every registered operation, against finite differences."""

from gradviz.ops.op import REGISTRY
from tests.op_samples import DIFFERENTIABLE, SAMPLES


def test_every_operation_has_a_sample():
    assert {sample.op.name for sample in SAMPLES} == set(REGISTRY)


def test_every_rule_is_reached_by_a_differentiable_sample():
    reached = {(sample.op.name, k) for sample in DIFFERENTIABLE for k in sample.wrt}
    for op in REGISTRY.values():
        if op.role != "cut":
            wanted = [0] if op.joint_rule else [k for k, rule in enumerate(op.rules) if rule]
            assert {(op.name, k) for k in wanted} <= reached
