"""All the changes to a statement that are tried, by family, the likeliest first."""

import ast
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import Any

from gradviz.checking.lines.changes import additions, edits
from gradviz.checking.lines.changes.phrases import Phrases
from gradviz.checking.lines.changes.rewriting import Edit, Variables, everywhere, in_each_term

Families = Iterator[tuple[str, Iterator[Edit]]]


def small_changes(
    statement: ast.stmt, variables: Variables, unused: Collection[str], phrases: Phrases
) -> Families:
    """`unused` are variables that nothing reads."""
    each = partial(everywhere, statement)
    unused = [name for name in variables if name in unused]

    def knowing(change: Callable[[Any, Variables], Iterable[Any]]) -> Iterator[Edit]:
        return each(lambda node: change(node, variables))

    yield "another assignment", edits.assignments(statement)
    yield "a stride", knowing(additions.missing_strides)
    yield "another variable", edits.other_variables(statement, variables, unused, any_shape=True)
    yield "a term", in_each_term(statement, [f"_X_ + {name}" for name in unused], depth=1)
    yield "a factor", in_each_term(statement, [f"_X_ * {name}" for name in unused], depth=1)
    yield "another order", each(edits.other_orders)
    yield "another variable", edits.other_variables(statement, variables, variables)
    yield "another range", each(edits.other_ranges)
    yield "a part less", knowing(edits.parts_of)
    yield "another operator", each(edits.other_operators)
    yield "a minus", in_each_term(statement, ["-_X_"])
    yield "another index", knowing(edits.other_indices)
    yield "another index", knowing(edits.other_slices)
    yield "a phrase from elsewhere", phrases.borrowed(statement)
    yield "a transpose", knowing(edits.transposes)
    yield "another call", each(edits.other_calls)
    yield "other brackets", each(edits.other_brackets)
    yield "another slope", knowing(edits.other_slopes)
    yield "another number", each(edits.other_numbers)
    yield "another index", knowing(additions.missing_indices)
    yield "a transpose", knowing(additions.missing_moves)
    yield "a factor", additions.missing_factors(statement, variables, depth=0)
    yield "a term", additions.missing_terms(statement, variables, depth=0)
    yield "a sum", additions.missing_sums(statement, variables)


def large_changes(
    statement: ast.stmt, variables: Variables, unused: Collection[str], phrases: Phrases
) -> Families:
    yield "a slope", additions.missing_slopes(statement, variables)
    yield "a factor", additions.missing_factors(statement, variables, depth=3)
    yield "a term", additions.missing_terms(statement, variables, depth=3)
    yield "another variable", edits.other_variables(statement, variables, variables, any_shape=True)
    yield "something inside", additions.missing_inside(statement, variables)
    yield "a factor", additions.missing_phrases(statement, phrases.short(), variables)
    yield "a product", additions.missing_products(statement, variables, unused)
