"""Elementwise functions with kinks or jumps. At a kink the gradient is the one of least norm."""

import numpy as np

from gradviz.ops.logic import where_op
from gradviz.ops.op import Array, elementwise, implements
from gradviz.ops.operands import as_operand

clip_op = elementwise(
    "clip",
    np.clip,
    lambda g, out, x, low, high: where_op((x <= low) | (x >= high), 0, g),
    lambda g, out, x, low, high: where_op((x <= low) & (low < high), g, 0),
    lambda g, out, x, low, high: where_op((x >= high) | (low >= high), g, 0),
    meaning=lambda sp, x, low, high: sp.Min(sp.Max(x, low), high),
)


@implements(np.clip)
def clip(
    a: Array, a_min: Array = None, a_max: Array = None, *, min: Array = None, max: Array = None
) -> Array:
    """Limit values to a range. None is no limit. On a bound the gradient is 0.

    >>> x = gv.param([-2.0, 0.5, 1.0])
    >>> gv.grad(gv.clip(x, -1, 1).sum(), x).tolist()
    [0.0, 1.0, 0.0]
    """
    a = as_operand(a)
    low, high = a_min if min is None else min, a_max if max is None else max
    kind = np.result_type(getattr(a, "dtype", a))
    limits = np.iinfo(kind) if kind.kind in "iu" else None  # infinity would turn these to floats
    low = as_operand(low) if low is not None else int(limits.min) if limits else -np.inf
    high = as_operand(high) if high is not None else int(limits.max) if limits else np.inf
    return clip_op(a, low, high)
