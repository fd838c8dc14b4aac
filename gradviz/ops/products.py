"""Products of vectors, matrices and tensors."""

import numpy as np

from gradviz.ops.op import Array, declare
from gradviz.ops.shapes import matrix_transpose


def _matmul_left(g: Array, out: Array, x: Array, y: Array) -> Array:
    if y.ndim == 1:
        return g * y if x.ndim == 1 else g[..., None] * y
    if x.ndim == 1:
        return y @ g if y.ndim == 2 else (y @ g[..., None])[..., 0]
    return g @ matrix_transpose(y)


def _matmul_right(g: Array, out: Array, x: Array, y: Array) -> Array:
    if x.ndim == 1:
        return g * x if y.ndim == 1 else x[:, None] * g[..., None, :]
    if y.ndim == 1:
        return matrix_transpose(x) @ g if x.ndim == 2 else (g[..., None, :] @ x)[..., 0, :]
    return matrix_transpose(x) @ g


matmul = declare(
    "matmul",
    np.matmul,
    _matmul_left,
    _matmul_right,
    numpy=np.matmul,
    kind="multilinear",
    symbol="@",
    text="{0} @ {1}",
    latex=r"{0} \, {1}",
    doc="""The matrix product `x @ y`, for vectors, matrices and batches of matrices.

    >>> gv.matmul(gv.param([[1.0, 2.0], [3.0, 4.0]]), [1.0, 1.0]).tolist()
    [3.0, 7.0]
    """,
)
