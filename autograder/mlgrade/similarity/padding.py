"""Finds the works that have all the code of another, with statements added.

No list of idle statements is complete, so nothing is asked about those that were added.
"""

from collections.abc import Sequence
from math import log2

from mlgrade.similarity.parts import Part, Work
from mlgrade.similarity.rarity import OBVIOUS, Rarity


def containing(work: Work, works: Sequence[Work], rarity: Rarity) -> list[int]:
    """The works, itself included, that have each of its functions within one of their own."""
    holders = sorted((rarity.holders[each] for each in _indexed(work)), key=len)
    candidates = set(holders[0]).intersection(*holders[1:]) if holders else set()
    return [
        position
        for position in sorted(candidates)
        if all(any(_is_within(p, other) for other in works[position].parts) for p in work.parts)
    ]


def unusualness(work: Work, holders: int, rarity: Rarity) -> float:
    """The bits of writing every function as it does, given that `holders` works have them all."""
    # Further copies do not make it usual: the rest of the class shows how usual each function is.
    copies = holders - 2
    bits, unused = 0.0, _indexed(work)
    for part in work.parts:
        if fresh := unused.intersection(part.statements):
            unused -= fresh  # a habit, or a function pasted twice, is evidence only once
            rarest = min(len(rarity.holders[each]) for each in fresh)
            if rarest <= OBVIOUS * (writers := rarity.writers[part.title]):
                bits += log2((writers - copies) / (rarest - copies))
    return bits


def _indexed(work: Work) -> set[int]:
    """Its statements that are long enough to be fingerprints."""
    return {each for part in work.parts for each in part.statements}.intersection(work.hashes())


def _is_within(part: Part, other: Part) -> bool:
    """Whether `other` has each of its statements, in the same order. Prose has none."""
    remaining = iter(other.statements)
    return all(statement in remaining for statement in part.statements)
