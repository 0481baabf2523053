"""Compares the student's intermediate values with those of correct solutions."""

import ast
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from mlgrade.diagnosis.lines.bench import Bench, Probe
from mlgrade.diagnosis.lines.listing import Spot
from mlgrade.diagnosis.lines.solutions import Solution
from mlgrade.sandbox.tracing import Seen, Trace, kind_of
from mlgrade.values import wire

_MAX_BYTES, _MAX_ROWS = 4 << 20, 60


class Offer(NamedTuple):
    """One of a solution's expressions, on each probe."""

    number: int
    seen: list[Seen]
    values: list[list[bytes]]  # encoded, in the order in which they were computed
    is_answer: bool = False  # whether the solution returns it


class Values:
    """The student's values on a few failed probes, and the solutions to hold them against."""

    def __init__(self, bench: Bench, probes: Sequence[Probe]) -> None:
        self.probes, self._spots = probes, bench.listing.spots
        self.own = [bench.trace(probe) for probe in probes]
        self.solutions: list[Solution] = []

    def add(self, solution: Solution) -> bool:
        """Compare with this solution too, if it passes the probes while it is watched."""
        if passes := all(solution.watch(probe).result.passed for probe in self.probes):
            self.solutions.append(solution)
        return passes

    def of(self, solution: Solution) -> list[Trace]:
        """Its values on the probes."""
        return [solution.watch(probe).trace for probe in self.probes]

    def right(self, own: Sequence[Trace] = ()) -> set[int]:
        """The student's expressions whose values some correct solution has too."""
        return {n for each in self.solutions for n in agreeing(own or self.own, self.of(each))}

    def finished(self) -> set[int]:
        """Those of them that are whole steps on both sides, and not just part of a formula."""
        return {
            number
            for each in self.solutions
            for number, others in agreeing(self.own, self.of(each)).items()
            if is_step(self._spots[number]) and any(is_step(each.listing.spots[n]) for n in others)
        }

    def steps_reached(self, own: Sequence[Trace]) -> tuple[int, int]:
        """How many of the reference's values, and of its steps, are steps in these traces."""
        reference = self.solutions[0]
        agreed = agreeing(own, self.of(reference))
        reached = {tuple(others) for n, others in agreed.items() if is_step(self._spots[n])}
        steps = [any(is_step(reference.listing.spots[n]) for n in others) for others in reached]
        return len(steps), sum(steps)

    def moment(self, spot: Spot) -> int:
        """When the expression was first evaluated."""
        seen = self.own[0].seen.get(spot.number)
        return seen.clock if seen else 1 << 60

    def offers(self, solution: Solution) -> list[Offer]:
        """Each distinct value of the solution's, and each array a part at a time."""
        traces, spots = self.of(solution), solution.listing.spots
        last = max(traces[0].seen, key=lambda number: traces[0].seen[number].clock, default=0)
        answers = agreeing(traces, traces).get(last, []) if is_step(spots[last]) else []
        offers = _offers(traces, [solution.watch(probe).values for probe in self.probes])
        return [offer._replace(is_answer=offer.number in answers) for offer in offers]


def is_step(spot: Spot) -> bool:
    """Whether an expression is all that its statement computes, stores or returns."""
    outer = spot.parent
    if outer and isinstance(outer.node, ast.Tuple):
        outer = outer.parent
    elif outer and isinstance(outer.node, ast.Call) and spot.node in outer.node.args:
        outer = outer.parent if outer.parent and isinstance(outer.parent.node, ast.Expr) else None
    return outer is spot.statement


def agreeing(own: Sequence[Trace], ours: Sequence[Trace]) -> dict[int, list[int]]:
    """For each of the student's expressions, those of ours that have its values on every probe.

    One that never varies, such as a 0, agrees by luck, and is left out.
    """
    by_size: dict[int, list[int]] = {}
    for number, seen in ours[0].seen.items():
        by_size.setdefault(seen.size, []).append(number)
    found = {}
    for number, first in own[0].seen.items():
        others = by_size.get(first.size, []) if _is_telling(number, own) else []
        for mine, theirs in zip(own, ours, strict=False):
            if value := mine.seen.get(number):
                others = [n for n in others if _is_same(value, theirs.seen.get(n))]
        if others:
            found[number] = others
    return found


def _is_telling(number: int, traces: Sequence[Trace]) -> bool:
    seen = [trace.seen[number] for trace in traces if number in trace.seen]
    if len(seen) == 1 and seen[0].size == 1:
        return not seen[0].scale.is_integer()
    return any(each.varied for each in seen) or len({each.prints for each in seen}) > 1


def _is_same(own: Seen, other: Seen | None) -> bool:
    if not other or own.size != other.size:
        return False
    allowed = (1e-6 if "tensor" in (own.kind, other.kind) else 1e-10) * other.scale
    mine, theirs = ([n for n in seen.shape if n > 1] for seen in (own, other))
    flat = own.count != other.count or min(len(mine), len(theirs)) < 2  # it could be any table
    return any(
        abs(own.prints[0] - fingerprint) <= allowed and (flat or mine == shape)
        for fingerprint, shape in zip(other.prints, (theirs, theirs[::-1]), strict=True)
    )


def _offers(traces: list[Trace], kept: list[dict[int, list[bytes]]]) -> Iterator[Offer]:
    known, room = set(), _MAX_BYTES
    for number in traces[0].seen:
        values = [each.get(number, []) for each in kept]
        seen = [trace.seen[number] for trace in traces if number in trace.seen]
        whole = all(all(v) and len(v) == s.count for v, s in zip(values, seen, strict=False))
        if len(seen) < len(traces) or not whole or not _is_telling(number, traces):
            continue
        if (name := tuple(map(tuple, values))) in known or room < 0:
            continue
        known.add(name)
        room -= sum(map(len, values[0]))
        yield Offer(number, seen, values)
        if all(map(_has_rows, seen)):
            wholes = [wire.decode(value[0], admit=wire.trusted) for value in values]
            for parts in zip(*map(_in_parts, wholes), strict=False):
                encoded = [list(map(wire.encode, each)) for each in parts]
                yield Offer(number, list(map(_by_rows, parts)), encoded)


def _in_parts(whole: Any) -> Iterator[list[Any]]:
    """As a loop would compute it: by rows, by columns, or an entry at a time."""
    yield list(whole)
    if isinstance(whole, np.ndarray) and whole.ndim == 2 and 0 < whole.size <= 4 * _MAX_ROWS:
        yield from (list(whole.T), list(whole.flat))


def _has_rows(seen: Seen) -> bool:
    once = seen.count == 1 and seen.kind in ("array", "list")
    return once and bool(seen.shape) and 0 < seen.shape[0] <= _MAX_ROWS


def _by_rows(rows: list[Any]) -> Seen:
    kind, shape = kind_of(rows[0]), getattr(rows[0], "shape", ())
    return Seen(kind, shape, len(rows), 0, 0, 0, 0.0, (0.0, 0.0), True)
