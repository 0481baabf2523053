"""Several lines often admit a repair. This picks the one at which the mistake was made."""

import ast
from collections.abc import Sequence

from mlgrade.diagnosis.lines.bench import Bench
from mlgrade.diagnosis.lines.facts import Edit, Facts
from mlgrade.diagnosis.lines.flow import Flow, does_work
from mlgrade.diagnosis.lines.listing import Spot, variable
from mlgrade.diagnosis.lines.values import Values, is_step

# An edit of these kinds can make up for a mistake on an earlier line, by undoing it.
ADDING = ("factor", "term", "missing_step")
_UNDOING = (*ADDING, "shape", "transpose", "sign", "order", "index", "name", "expression", "copy")
_TRACED = 6  # how many lines are told apart by their values


class Ranking:
    """Orders the edits that pass."""

    def __init__(self, bench: Bench, facts: Facts, values: Values, edits: Sequence[Edit]) -> None:
        """`edits` are all that there are."""
        self._bench, self._facts, self._values, self._edits = bench, facts, values, edits

    def rivals(self, passing: Sequence[Edit]) -> list[Edit]:
        """The edits of earlier lines that should be tried before one of these is chosen."""
        if not passing or any(edit.kind not in _UNDOING for edit in passing):
            return []
        flow, kinds = Flow(self._facts, ()), {edit.kind for edit in passing}
        sources = {s for edit in passing[:3] for s in flow.suspects(edit.at)}
        sources -= {edit.at.statement for edit in passing}

        def is_rival(edit: Edit) -> bool:
            if edit.kind in ADDING:
                return edit.kind in kinds and is_step(edit.at)
            return edit.rarity < 2

        found = [edit for edit in self._edits if edit.at.statement in sources and is_rival(edit)]
        return sorted(found, key=lambda edit: -self._moment(edit.at))

    def ranked(self, passing: Sequence[Edit]) -> list[Edit]:
        """A wrong thing comes before a missing one; then, the edit that makes most steps right."""

        def prior(edit: Edit) -> tuple[float, int, int]:
            # What is missing could be put on many lines. The last is where it is needed.
            oddness, moment = self._oddness(edit), self._moment(edit.at)
            return oddness, -moment if oddness >= 2 else moment, edit.rarity

        edits = sorted(passing, key=prior)
        lines = list(dict.fromkeys(map(_lines, edits)))
        gains = dict.fromkeys(lines, (0, 0))
        for line in lines[:_TRACED] if len(lines) > 1 and self._values.solutions else ():
            best = next(edit for edit in edits if _lines(edit) == line)
            watched = self._bench.listing.watched(best.splices)
            own = [self._bench.trace(probe, watched) for probe in self._values.probes[:2]]
            gains[line] = self._values.steps_reached(own)
        edits.sort(key=lambda edit: gains[_lines(edit)], reverse=True)
        return sorted(edits, key=lambda edit: self._oddness(edit) >= 2)

    def _oddness(self, edit: Edit) -> float:
        """Its rarity, but 2 for whatever only adds; more on an idle line, or around a variable."""
        new, old, statement = edit.splices[0].text, edit.at.text, edit.at.statement
        if edit.kind == "name" and self._orphans(edit.at):
            return max(edit.rarity, 1.5)
        added = old in new and edit.kind in ("shape", "transpose", "sign")
        if edit.also or len(new) < len(old) or not (added or edit.kind in ADDING):
            return max(edit.rarity, 0)
        parts = (s for s in self._bench.listing.within(statement) if s.statement is statement)
        alias = isinstance(statement.node, ast.Assign) and variable(statement.node.value)
        inner = 0.5 * (bool(variable(edit.at.node)) and not alias)
        return inner + (2 if alias or any(map(does_work, parts)) else 3)

    def _orphans(self, read: Spot) -> bool:
        """Whether this is the only use of a variable, whose own line may then be the faulty one."""
        name = variable(read.node)
        uses = (s for s in self._facts.reached if s.is_value and variable(s.node) == name)
        measured = ("shape", "size")
        real = [s for s in uses if getattr(s.parent and s.parent.node, "attr", "") not in measured]
        stored = any(
            s.function == read.function and not s.is_value and variable(s.node) == name
            for s in self._facts.reached
        )
        return bool(name) and stored and [s for s in real if s.function == read.function] == [read]

    def _moment(self, spot: Spot) -> int:
        """When its statement was first complete."""
        parts = self._bench.listing.within(spot.statement)
        own = (
            self._facts.seen(part.node).clock for part in parts if part.statement is spot.statement
        )
        return max(own, default=0)


def _lines(edit: Edit) -> frozenset[Spot]:
    return frozenset(spot.statement for spot in (edit.at, *edit.also))
