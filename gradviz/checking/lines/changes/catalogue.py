"""All the changes to a statement that are tried, the likeliest first."""

import ast
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import Any

from gradviz.checking.lines.changes import additions, edits
from gradviz.checking.lines.changes.phrases import Phrases
from gradviz.checking.lines.changes.rewriting import Edit, Variables, everywhere, in_each_term


def small_changes(
    statement: ast.stmt, variables: Variables, unused: Collection[str], phrases: Phrases
) -> Iterator[Edit]:
    """`unused` are variables that nothing reads."""
    each = partial(everywhere, statement)
    unused = [name for name in variables if name in unused]

    def knowing(change: Callable[[Any, Variables], Iterable[Any]]) -> Iterator[Edit]:
        return each(lambda node: change(node, variables))

    yield from edits.assignments(statement)
    yield from additions.missing_floats(statement, variables)
    yield from knowing(additions.missing_strides)
    yield from edits.other_variables(statement, variables, unused, any_shape=True)
    yield from in_each_term(statement, [f"_X_ + {name}" for name in unused], depth=1)
    yield from in_each_term(statement, [f"_X_ * {name}" for name in unused], depth=1)
    yield from each(edits.other_orders)
    yield from edits.other_variables(statement, variables, variables)
    yield from each(edits.other_ranges)
    yield from knowing(edits.parts_of)
    yield from each(edits.other_operators)
    yield from in_each_term(statement, ["-_X_"])
    yield from knowing(edits.other_indices)
    yield from knowing(edits.other_slices)
    yield from phrases.borrowed(statement)
    yield from knowing(edits.transposes)
    yield from each(edits.other_calls)
    yield from each(edits.other_brackets)
    yield from knowing(edits.other_slopes)
    yield from each(edits.other_numbers)
    yield from knowing(additions.missing_indices)
    yield from knowing(additions.missing_moves)
    yield from additions.missing_factors(statement, variables, depth=0)
    yield from additions.missing_terms(statement, variables, depth=0)
    yield from additions.missing_sums(statement, variables)


def large_changes(
    statement: ast.stmt, variables: Variables, unused: Collection[str], phrases: Phrases
) -> Iterator[Edit]:
    yield from additions.missing_slopes(statement, variables)
    yield from additions.missing_steps(statement, variables)
    yield from additions.missing_factors(statement, variables, depth=3)
    yield from additions.missing_terms(statement, variables, depth=3)
    yield from edits.other_variables(statement, variables, variables, any_shape=True)
    yield from additions.missing_inside(statement, variables)
    yield from additions.missing_phrases(statement, phrases.short(), variables)
    yield from additions.missing_products(statement, variables, unused)
