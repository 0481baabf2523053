"""The search for an edit, or two, after which every case passes."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from mlgrade.diagnosis.lines.bench import Bench, Probe, Result
from mlgrade.diagnosis.lines.edits import joined
from mlgrade.diagnosis.lines.facts import Edit
from mlgrade.diagnosis.lines.listing import Spot
from mlgrade.diagnosis.lines.ranking import Ranking
from mlgrade.expectations.values import numbers

_SCREENS = 8  # how many failing probes, and how many passing ones, an edit meets before the checks
_EXAMINATIONS = 6
_FIRST_EDITS = 4
_RIVALS = 200


class Repair(Struct, frozen=True):
    """An edit that the question's own checks have accepted."""

    edit: Edit
    checks: frozenset[str]  # those that failed without it, and pass with it
    whole: bool  # whether no check fails with it


class Repairer:
    """Tries edits on a few probes first, and puts the best of those that pass to all the checks."""

    def __init__(
        self, bench: Bench, probes: Sequence[Probe], leading: Sequence[Probe], ranking: Ranking
    ) -> None:
        """`leading` are the failed probes that an edit must mend."""
        self._bench, self._leading, self._ranking = bench, leading, ranking
        self._failed = frozenset(probe.check for probe in probes if not probe.passed)
        passing = [probe for probe in probes if probe.passed and probe.answer is not None]
        self._screens = [*leading[1:_SCREENS], *passing[:_SCREENS]]
        self._results: dict[Edit, Result] = {}  # on the first probe, of each single edit so far
        self._changing = sum(probe.changed for probe in probes)  # an edit may not add to these
        self._examinations = _EXAMINATIONS
        self.best: Repair | None = None

    def try_each(self, edits: Iterable[Edit], until: float) -> None:
        """Try these edits in order, until the bench has spent that much."""
        passing = self._try(edits, self._affordable(until))
        count = min(self._affordable(2 * until), _RIVALS)
        self._settle(passing + self._try(self._ranking.rivals(passing), count))

    def try_pairs(self, edits: Sequence[Edit], faulty: Collection[Spot], until: float) -> None:
        """Try two edits at once, where the first comes nearer or is of a `faulty` statement.

        Then try the commonest edits in twos.
        """
        raises = self._bench.result(self._leading[0]).raised
        tried = (e for e in edits if e.rarity <= 0 and e in self._results and not self.best)
        common = list(tried) if raises else self._distinct(tried)
        rounds: list[tuple[Edit, Sequence[Edit]]] = [
            *((first, common) for first in common if first.at.statement in faulty),
            *((first, edits) for first in ([self.best.edit] if self.best else self._nearer())),
            *((first, common[n + 1 :]) for n, first in enumerate(common)),
        ]
        # After a repair of some checks, the next edit is judged on one that still fails.
        probe = self._screens[0] if self.best else self._leading[0]
        for first, seconds in rounds:
            apart = [edit for edit in seconds if not _overlap(first, edit)]
            results = self._bench.screen(probe, apart[: self._affordable(until)], first)
            passing = (edit for edit, result in results.items() if result.passed)
            self._settle(
                self._screened([joined((first, e), first.rarity + e.rarity) for e in passing])
            )
            if self.best and (self.best.whole or self.best.edit is not first):
                return

    def _distinct(self, edits: Iterable[Edit]) -> list[Edit]:
        """Those that run. Edits of one statement that give the same answer count as one."""
        found: dict[tuple[Spot, Result], Edit] = {}
        for edit in edits:
            if not (result := self._results[edit]).raised:
                found.setdefault((edit.at.statement, result), edit)
        return list(found.values())

    def _affordable(self, until: float) -> int:
        left = (until - self._bench.spent) / self._bench.price(self._leading[0])
        return max(int(left), 0) if self._examinations else 0

    def _try(self, edits: Iterable[Edit], count: int) -> list[Edit]:
        new = [edit for edit in edits if edit not in self._results]
        self._results |= (results := self._bench.screen(self._leading[0], new[:count]))
        return self._screened([edit for edit, result in results.items() if result.passed])

    def _screened(self, edits: list[Edit]) -> list[Edit]:
        for probe in self._screens:
            edits = self._passing(probe, edits)
        return edits

    def _settle(self, edits: list[Edit]) -> None:
        edits = self._ranking.ranked(edits)
        while edits and self._examinations:
            self._examinations -= 1
            edit, *edits = edits
            probes = self._bench.examine(edit)
            if probes is None or sum(probe.changed for probe in probes) > self._changing:
                continue
            failing = [probe for probe in probes if not probe.passed]
            still = {probe.check for probe in failing}
            mends = still <= self._failed and not any(p.check in still for p in self._leading)
            if not failing or (mends and not self.best):
                self.best = Repair(edit, self._failed - still, not failing)
            if not failing:
                return
            self._screens.insert(0, failing[0])
            edits = self._passing(failing[0], edits)

    def _passing(self, probe: Probe, edits: list[Edit]) -> list[Edit]:
        results = self._bench.screen(probe, edits)
        return [edit for edit in edits if edit in results and results[edit].passed]

    def _nearer(self) -> list[Edit]:
        answer = self._leading[0].answer
        if answer is None:
            return []
        start = _nearness(self._bench.result(self._leading[0]), answer)
        distinct = {id(result): edit for edit, result in reversed(self._results.items())}
        gains = {e: _nearness(self._results[e], answer) - start for e in distinct.values()}
        nearer = [edit for edit, gain in gains.items() if gain > 0.05 and edit.rarity < 2]
        return sorted(nearer, key=lambda e: (-round(gains[e], 1), e.rarity))[:_FIRST_EDITS]


def _overlap(first: Edit, second: Edit) -> bool:
    return any(
        a.function == b.function and a.start <= b.end and b.start <= a.end
        for a in first.splices
        for b in second.splices
    )


def _nearness(result: Result, answer: Any) -> float:
    """From -0.2, for no value, to 1."""
    return -0.2 if result.raised else _share_right(result.value, answer)


def _share_right(got: Any, right: Any) -> float:
    if isinstance(right, dict) and isinstance(got, dict):
        got, right = tuple(map(got.get, right)), tuple(right.values())
    if isinstance(right, tuple) and isinstance(got, tuple | list) and len(got) == len(right) > 0:
        return sum(map(_share_right, got, right)) / len(right)
    ours, theirs = numbers(got), numbers(right)
    if ours is None or theirs is None or ours.size != theirs.size or not ours.size:
        return float(type(got) is type(right) is str and got == right)
    ours, theirs = ours.ravel(), theirs.ravel()
    share = float(np.mean(np.abs(ours - theirs) <= 1e-6 * np.abs(theirs)))
    if ours.size > 2 and abs(ours @ theirs) > (1 - 1e-9) * np.sqrt(
        (ours @ ours) * (theirs @ theirs)
    ):
        share = max(share, 0.7)  # right but for a factor
    return 0.1 + 0.9 * share
