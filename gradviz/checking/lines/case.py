"""One round of the search: a run with wrong gradients, and the means to judge trials on it."""

import ast
from collections.abc import Callable, Sequence

from gradviz.checking.lines.changes.phrases import Phrases
from gradviz.checking.lines.changes.rewriting import Variables
from gradviz.checking.lines.running.trials import Trials, Watched
from gradviz.checking.lines.running.watch import ancestors
from gradviz.checking.lines.suspects import Suspects, is_real
from gradviz.checking.verdict.answers import Answers
from gradviz.tracing.subjects.subject import Point


class Case:
    """`pending` are the wrong gradients that no fault accounts for yet. The round is about the one
    of them that is computed first, its `focus`."""

    def __init__(
        self,
        trials: Trials,
        answers: Answers,
        phrases: Phrases,
        judge: Callable[[Watched], Suspects],
        run: Watched,
        pending: Sequence[str],
    ) -> None:
        self.trials, self.answers, self.phrases = trials, answers, phrases
        self.run, self.pending = run, pending
        self._judge, self._wrong = judge, frozenset(answers.wrong(run.gradients))
        self.suspects = suspects = judge(run)
        self.ranks = suspects.ranked([suspects.outputs[name] for name in pending])
        self.origins = {name: suspects.origin(suspects.outputs[name]) for name in pending}
        self.focus = min(pending, key=lambda name: self.origins[name].number)
        self.feeding = {name: ancestors([suspects.outputs[name]]) for name in pending}
        self.statements = [
            statement
            for statement, events in run.of.items()
            if not all(map(suspects.is_forward_code, events))
        ]

    def variables(self, statement: ast.stmt) -> Variables:
        """Those that it could use."""
        return self.trials.variables(self.run, self.run.of[statement][0].spot.scope, statement)

    def feeds_the_focus(self, statement: ast.stmt) -> bool:
        return not self.feeding[self.focus].isdisjoint(self.run.of[statement])

    def may_change(self, statement: ast.stmt) -> bool:
        """Not if it has no part in the numbers, as `if verbose:` and `log = open(...)` have not."""
        events = self.run.of[statement]
        is_kept = any(is_real(event) and event.spot.kind != "passed" for event in events)
        return self.feeds_the_focus(statement) or is_kept or isinstance(statement, ast.For)

    def mended(self, gradients: Point | None) -> frozenset[str]:
        """The gradients that a trial made right; none, if it made any wrong or left the focus."""
        if gradients is None or self.answers.wrong({self.focus: gradients[self.focus]}):
            return frozenset()
        wrong = frozenset(self.answers.wrong(gradients))
        return self._wrong - wrong if wrong <= self._wrong else frozenset()

    def after(self, run: Watched | None) -> Suspects:
        """What is known of a watched trial. One that could not be watched tells nothing new."""
        return self.suspects if run is None else self._judge(run)
