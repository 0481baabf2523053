"""Finds the first wrong value, where no small edit repairs the code.

That a value differs from all of ours proves nothing, since the student may take another way. So
the test is by exchange: an expression is given one of our values, and what follows is watched.
"""

import ast
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct

from mlgrade.diagnosis.evidence import alike, is_coarse
from mlgrade.diagnosis.lines.bench import Bench
from mlgrade.diagnosis.lines.facts import SCALARS, Edit, Facts
from mlgrade.diagnosis.lines.flow import Flow, does_work
from mlgrade.diagnosis.lines.listing import LOOPS, Spot, called, variable
from mlgrade.diagnosis.lines.solutions import Solution
from mlgrade.diagnosis.lines.values import Offer, Values, agreeing, is_step
from mlgrade.sandbox.tracing import Seen, Trace

_FAMILIES = ({*SCALARS, "bool"}, {"array", "list", "tuple"})
_OPAQUE = ("other", "callback", "pandas", "unknown")
_EXCHANGES_TRACED = 8


class Divergence(Struct, frozen=True):
    """A value of the student's that is wrong."""

    at: Spot
    suspects: Collection[Spot]  # the statements that it comes from
    working: list[Spot]  # those of them that do any work, the likeliest to be faulty first
    right: set[int]  # the steps whose values can be called right
    only: bool  # whether all that comes after it was seen to be right
    kind: str = ""  # of the slip in the reference that gives the same answers


class Comparer:
    """Each method tries one way to an earlier wrong value, and keeps it in `found`."""

    def __init__(
        self, bench: Bench, facts: Facts, values: Values, editable: Collection[Spot]
    ) -> None:
        """Only the `editable` statements can be at fault."""
        self._bench, self._facts, self._values, self._editable = bench, facts, values, editable
        self.found: Divergence | None = None

    @property
    def is_sharp(self) -> bool:
        """Whether only one line is in question."""
        return self.found is not None and len(self.found.working) == 1

    def by_outcome(self, solution: Solution, allowance: float) -> None:
        """The first expression that, with one of the solution's values, makes the probes pass."""
        bench, values = self._bench, self._values
        offers = values.offers(solution)
        spots = sorted(self._spots(), key=lambda spot: (not is_step(spot), values.moment(spot)))
        edits = {
            Edit("values", 0, spot, (spot.replaced(f"__ours__({n})"),)): offers[n]
            for spot, n in self._pairs(solution, spots, offers)
        }
        left = list(edits)[: int(allowance / bench.price(values.probes[0]))]
        for n, probe in enumerate(values.probes):
            if left:
                bench.supply([offer.values[n] for offer in offers])
                left = [edit for edit, r in bench.screen(probe, left).items() if r.passed]
        steps = [
            e for e in left if is_step(e.at) and not isinstance(e.at.statement.node, ast.Return)
        ]
        # A variable that a step reads can often be given a value that makes up for the step.
        left = [e for e in left if not steps or is_step(e.at) or not variable(e.at.node)]
        for edit in sorted(left, key=lambda edit: values.moment(edit.at))[:_EXCHANGES_TRACED]:
            traces = self._exchanged(edit.at, edits[edit])
            if not self._bypasses(edit.at, traces):
                self._keep(edit.at, traces, only=True)
                return

    def by_mistake(self, traces: list[Trace], kind: str = "") -> None:
        """The first value that the student shares with a wrong solution, and with no right one."""
        values = self._values
        shared = agreeing(values.own, traces).keys() - values.right()
        spots = (
            spot for spot in self._spots() if spot.number in shared and not variable(spot.node)
        )
        if first := min(spots, key=values.moment, default=None):
            self._keep(first, values.own, kind=kind)

    def by_mutant(self, solution: Solution) -> None:
        """The same, for a slip in the solution that gives the student's own wrong answers."""
        probes = self._values.probes
        given = [self._bench.result(probe) for probe in probes]
        if any(r.raised for r in given) or all(is_coarse(r.value) for r in given):
            return
        for mutant in solution.mutants(probes[0]):
            results = (solution.result(probe, mutant) for probe in probes)
            if all(
                not theirs.raised and alike(own.value, theirs.value, probe.answer, 1e-6)
                for probe, own, theirs in zip(probes, given, results, strict=True)
            ):
                self.by_mistake([solution.watch(p, mutant).trace for p in probes], mutant.kind)
                return

    def _spots(self) -> Iterator[Spot]:
        """The expressions that could be the first wrong one."""
        values = self._values
        finished, found = values.finished(), self.found
        for spot in self._facts.reached:
            seen, parent = self._facts.seen(spot.node), spot.parent and spot.parent.node
            computed = spot.is_value and seen.scale and self._has_variables(spot)
            idle = getattr(parent, "attr", "") in ("shape", "size") or isinstance(parent, ast.Expr)
            idle = idle or called(spot.node) == "range"
            if not computed or idle or seen.kind in _OPAQUE or spot.statement not in self._editable:
                continue
            if found and (
                spot.statement not in found.suspects
                or values.moment(spot) >= values.moment(found.at)
            ):
                continue
            whole = self._bench.listing.get(getattr(spot.statement.node, "value", None))
            # What is missing after a finished step is missing from the line that uses it.
            stored = isinstance(spot.statement.node, ast.Assign | ast.Return)
            if not (stored and whole and whole.number in finished and self._is_computed(whole)):
                yield spot

    def _is_computed(self, value: Spot) -> bool:
        """Whether it is more than another name for something. A function's result always is."""
        return isinstance(value.statement.node, ast.Return) or not variable(value.node)

    def _has_variables(self, spot: Spot) -> bool:
        """A starting value, such as 0, has none. It could be exchanged for the very answer."""
        names = {each.name for each in self._facts.variables(spot)}
        return any(variable(part.node) in names for part in self._bench.listing.within(spot))

    def _pairs(
        self, solution: Solution, spots: Sequence[Spot], offers: list[Offer]
    ) -> Iterator[tuple[Spot, int]]:
        own = self._values.own
        agreed = agreeing(own, self._values.of(solution))
        places = solution.listing.spots
        for spot in spots:
            seen, same = [trace.seen.get(spot.number) for trace in own], agreed.get(spot.number, [])
            for n, offer in enumerate(offers):
                pairs = zip(seen, offer.seen, strict=True)
                if offer.number in same or not all(not a or _fits(spot, a, b) for a, b in pairs):
                    continue
                # A right value can only lack the rest of its formula, and the answer belongs at
                # the end. Any other exchange would merely make up for a later line.
                goes_on = any(places[offer.number].holds(places[other]) for other in same)
                if (goes_on or not same) and (_is_last(spot) or not offer.is_answer):
                    yield spot, n

    def _exchanged(self, at: Spot, offer: Offer) -> list[Trace]:
        bench, traces = self._bench, []
        watched = bench.listing.watched(exchanged=at)
        for probe, values in zip(self._values.probes, offer.values, strict=True):
            bench.supply([values])
            traces.append(bench.trace(probe, watched))
        return traces

    def _bypasses(self, at: Spot, traces: list[Trace]) -> bool:
        """Whether the exchange leaves another line with nothing to do, and so untested.

        A faulty normalisation, for one, does no harm to weights that already sum to 1.
        """
        values, spots = self._values, self._bench.listing.spots
        before = agreeing(values.own, values.own)
        return any(
            values.moment(spots[other]) < values.moment(spots[number])
            for number, same in agreeing(traces, traces).items()
            if does_work(spots[number]) and spots[number].statement is not at.statement
            for other in set(same).difference(before.get(number, ()))
        )

    def _keep(self, at: Spot, traces: list[Trace], *, only: bool = False, kind: str = "") -> None:
        # In a loop, what comes before the value is right only once the value has been exchanged.
        values, spots = self._values, self._bench.listing.spots
        before = {n for n in values.right(traces) if values.moment(spots[n]) < values.moment(at)}
        right = (values.right() | before) - {at.number}
        suspects = Flow(self._facts, right).suspects(at)
        kept = {spot: work for spot, work in suspects.items() if spot in self._editable}
        # A value that is only handed on could be the wrong one to hand on. The answer could not.
        returned = is_step(at) and isinstance(at.statement.node, ast.Return)
        busy = [s for s, work in kept.items() if work or (s is at.statement and not returned)]
        # First lines mostly prepare, so the fault is likeliest just before the value that is wrong.
        busy = sorted(busy or [at.statement], key=lambda s: (_follows(s, at), -s.number))
        sure = right if only and len(busy) == 1 else values.finished()
        if not self.found or len(busy) < len(self.found.working):
            self.found = Divergence(at, kept, busy, sure, only, kind)


def _follows(statement: Spot, at: Spot) -> int:
    """0 for a statement before that of `at`, 1 for its own, and 2 for a later one in a loop."""
    if statement is at.statement:
        return 1
    return 2 if statement.function == at.function and statement.start > at.end else 0


def _is_last(spot: Spot) -> bool:
    """Whether it is put into a collection, or is returned in this statement or the next."""
    node, parent = spot.statement.node, spot.statement.parent
    if not isinstance(node, ast.Assign) or not variable(node.targets[0]):
        return isinstance(node, ast.Return | ast.Expr | ast.Assign | ast.AugAssign)
    block = getattr(parent and parent.node, "body", [])
    looped = any(isinstance(outer.node, LOOPS) for outer in spot.ancestors())
    return looped or (node in block[-2:] and isinstance(block[-1], ast.Return))


def _fits(spot: Spot, own: Seen, theirs: Seen) -> bool:
    kin = own.kind == theirs.kind or any({own.kind, theirs.kind} <= each for each in _FAMILIES)
    if theirs.count not in (1, own.count):
        return False
    if is_step(spot) and (theirs.count == own.count or kin):
        return kin or "float" in (own.kind, theirs.kind)
    return kin and (own.shape == theirs.shape or bool(variable(spot.node)))


def first_not_finite(facts: Facts) -> Spot | None:
    """The first operation that makes a NaN or an infinity of finite numbers."""
    broken = [(facts.seen(s.node).broke, s) for s in facts.reached if facts.seen(s.node).broke]
    for clock, spot in sorted(broken, key=lambda pair: pair[0]):
        computed = isinstance(spot.node, ast.BinOp) or called(spot.node) not in ("", "float")
        if computed and not any(when < clock and spot.holds(part) for when, part in broken):
            return spot
    return None
