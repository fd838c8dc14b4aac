"""What speaks for or against a cure. Most slips can be made up for on some other line too."""

import ast
import re
from collections.abc import Mapping

from gradviz.checking.lines.changes.rewriting import headline, places
from gradviz.checking.lines.cures import Cure
from gradviz.checking.lines.running.watch import ancestors
from gradviz.checking.lines.weighing.signs import _FALSE, Evidence, Signs, false_lines, gives

_AWKWARD = re.compile(r"[-+*/@] -[^\d]|--|-\(-|(?<![\w.])1(\.0)? \* |[*/] [01](\.0)?(?![\w.])|\.T\.T")


def made(suspects, statement):
    return [e for e in suspects.run.of.get(statement, [])[-20:] if e.spot.kind != "passed"]


def signs_of_cure(evidence: Evidence, old: ast.stmt, cures: Mapping[ast.stmt, Cure]) -> Signs:
    case, cure = evidence.case, cures[old]
    new, after, before = cure.edit.statement, cure.after, case.suspects
    growth = len(places(new)) - len(places(old))
    rivals = [c.after for c in cures.values() if len(c.mended) >= len(cure.mended)]
    likeness = after.merit.computed + after.named
    behind = max(each.merit.computed + each.named for each in rivals) - likeness
    supplied = evidence.best.after.merit
    was, now = evidence.gives[old], gives(after, after.run.of.get(new, []))
    echoes, old_echoes = case.phrases.echoes(new), case.phrases.echoes(old)
    earlier = {e.spot.statement for e in ancestors(evidence.own[old][:1])} - {old}
    proved = evidence.best.event
    there = after.run.at.get((proved.spot.key, proved.turn))
    return {
        "has a cure": True,
        f"is cured by {cure.family}": True,
        "its cure mends every gradient": cure.mended >= {*case.pending},
        "its cure mends less than another": len(cure.mended)
        < max(len(each.mended) for each in (evidence.best, *cures.values())),
        "its cure is longer": growth > 0,
        "its cure is much longer": growth > 3,
        "its cure is shorter": growth < 0,
        "its cure lengthens a long line": growth > 0 and len(places(old)) > 12,
        "its cure lengthens a bare name": growth > 0 and len(places(old)) <= 3,
        "its cure lengthens a return": growth > 0 and isinstance(old, ast.Return),
        "its cure reads oddly": _AWKWARD.search(headline(new))
        and not _AWKWARD.search(headline(old)),
        "its cure repeats more of the other lines": len(echoes) > len(old_echoes),
        "its cure repeats less of the other lines": len(echoes) < len(old_echoes),
        "its cure leaves fewer true numbers than another": behind > 0,
        "its cure leaves far fewer true numbers than another": behind > 2,
        "its cure leaves more false numbers than another": after.merit.odd
        > min(each.merit.odd for each in rivals),
        "its cure leaves fewer true numbers than the supply": after.merit.computed
        < supplied.computed,
        "its cure leaves more true numbers than the supply": after.merit.computed
        > supplied.computed,
        "its cure leaves more false numbers than the supply": after.merit.odd > supplied.odd,
        "its cure leaves fewer false numbers than the supply": after.merit.odd < supplied.odd,
        "its cure leaves more false lines than another": false_lines(after)
        > min(map(false_lines, rivals)),
        "its cure leaves more false lines than the supply": false_lines(after)
        > false_lines(evidence.best.after),
        "its cure leaves no false line": not false_lines(after),
        "its cure leaves the proved value": there is not None and after.is_alike(there, proved),
        "its cure reads what was never read": after.merit.unused < before.merit.unused,
        "its cure leaves something unread": after.merit.unused > before.merit.unused,
        "its cure makes its value true": was & _FALSE and not now & _FALSE,
        "its cure makes its value false": now & _FALSE and not was & _FALSE,
        "its cure leaves its value false": now & _FALSE and was & _FALSE,
        "comes after another cure": not earlier.isdisjoint(cures),
        "comes after a cure that is no longer": any(
            len(places(c.edit.statement)) <= len(places(s)) for s, c in cures.items() if s in earlier
        ),
        "its cure leaves fewer exact numbers than another": after.exact
        < max(each.exact for each in rivals),
        "its cure gives no more exact numbers": after.exact <= before.exact,
        "its cure makes its value exact": any(map(after.is_exact, made(after, new)))
        and not any(map(before.is_exact, made(before, old))),
        "its cure spoils an exact value": any(map(before.is_exact, made(before, old)))
        and not any(map(after.is_exact, made(after, new))),
        "its cure adds to a part of the line": growth > 0
        and getattr(old, "value", None) not in {node for node, _ in places(new)},
        "its cure lengthens a line that feeds on a false number": growth > 0
        and any(s in earlier for s in evidence.odd),
    }
