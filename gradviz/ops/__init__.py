"""What each operation is: its forward function, derivative rules, notation and meaning.

Nothing here knows about Tensors. Importing the package fills the registry.
"""

from gradviz.ops import (
    activations,
    arithmetic,
    creation,
    elementary,
    identity,
    indexing,
    joining,
    logic,
    piecewise,
    products,
    reductions,
    shapes,
)

__all__ = [
    "activations",
    "arithmetic",
    "creation",
    "elementary",
    "identity",
    "indexing",
    "joining",
    "logic",
    "piecewise",
    "products",
    "reductions",
    "shapes",
]
