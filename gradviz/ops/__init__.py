"""What each operation is: its forward function, derivative rules, notation and meaning.

Nothing here knows about Tensors. Importing the package fills the registry.
"""

from gradviz.ops import (  # noqa: F401
    activations,
    arithmetic,
    creation,
    cumulative,
    diagonals,
    einsum,
    elementary,
    geometry,
    identity,
    idioms,
    indexing,
    joining,
    linalg,
    logic,
    norms,
    ordering,
    piecewise,
    products,
    rearranging,
    reductions,
    searching,
    shapes,
    softmax,
    special,
    spectra,
    statistics,
    windows,
    writing,
)
