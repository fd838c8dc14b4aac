"""What speaks for or against a cure. Most slips can be made up for on some other line too."""

import ast
from collections.abc import Mapping

from gradviz.checking.lines.changes.rewriting import places
from gradviz.checking.lines.cures import Cure
from gradviz.checking.lines.running.watch import ancestors
from gradviz.checking.lines.suspects import Suspects
from gradviz.checking.lines.weighing.signs import Evidence, Signs, statements_of


def signs_of_cure(evidence: Evidence, old: ast.stmt, cures: Mapping[ast.stmt, Cure]) -> Signs:
    """`cures` are all that have been found, by statement."""
    cure, after, phrases = cures[old], cures[old].after, evidence.case.phrases
    growth = {s: len(places(c.edit.statement)) - len(places(s)) for s, c in cures.items()}
    rivals = [each.after for each in cures.values() if len(each.mended) >= len(cure.mended)]
    earlier = statements_of(ancestors(evidence.own[old][:1])) - {old}
    return {
        "has a cure": True,
        "is cured by another variable": cure.edit.kind == "wrong variable",
        "is cured by another order": cure.edit.kind == "order",
        "its cure mends every gradient": cure.mended >= {*evidence.case.pending},
        "its cure unpacks as another line packs": phrases.unpacks_as_packed(cure.edit.statement)
        and not phrases.unpacks_as_packed(old),
        "its cure is longer": growth[old] > 0,
        "its cure is much longer": growth[old] > 3,
        "its cure lengthens a long line": growth[old] > 0 and len(places(old)) > 12,
        "comes after a cure that is no longer": any(growth[s] <= 0 for s in earlier & {*cures}),
        "its cure leaves more true numbers than the supply": after.merit.computed
        > evidence.best.after.merit.computed,
        "its cure leaves far fewer true numbers than another": _likeness(after) + 2
        < max(map(_likeness, rivals)),
        "its cure leaves fewer exact numbers than another": after.exact
        < max(each.exact for each in rivals),
    }


def _likeness(run: Suspects) -> int:
    return run.merit.computed + run.named
