"""A plan must give what the eager engine gives: the same nesting, types and numbers."""

import numpy as np

import gradviz as gv


def assert_same(found, expected, rtol=1e-10):
    assert type(found) is type(expected)
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        found, expected = list(found.values()), list(expected.values())
    if isinstance(expected, (list, tuple)):
        for ours, theirs in zip(found, expected, strict=True):
            assert_same(ours, theirs, rtol)
    elif expected is not None:
        rtol = max(rtol, 100 * np.finfo(expected.dtype).eps)
        np.testing.assert_allclose(found, expected, rtol=rtol, atol=rtol / 100, strict=True)


def standalone(plan):
    """The function in `plan.source`, run where gradviz cannot be named."""
    assert "gradviz" not in plan.source
    namespace = {}
    exec(plan.source, namespace)
    [function] = [value for name, value in namespace.items() if name.endswith("_value_and_grad")]
    return function


def check(f, *calls, argnums=0, recordings=1):
    """Make each call twice, so that it is replayed, and then through JSON and the source."""
    plan, eager = gv.compile(f, argnums), gv.value_and_grad(f, argnums)
    for args in calls * 2:
        assert_same(plan(*args), eager(*args))
    assert plan.fallback is None
    assert recordings in (None, plan.recordings)
    loaded = gv.Plan.from_json(plan.to_json())
    for args in calls:
        assert_same(loaded(*args), eager(*args))
    assert_same(standalone(plan)(*calls[-1]), eager(*calls[-1]))
    return plan
