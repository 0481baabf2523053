"""How many submissions hold each fingerprint, with a ring of copies counted as one pair.

Code that 29 students copied is as frequent as a line that 29 thought of. What tells them apart is
that the same students agree in function after function, while the rest of the class does not.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import comb

from msgspec import Struct

from mlgrade.similarity.parts import Work, WrongAnswer

OBVIOUS = 0.6  # what more of those who attempted a function wrote is the obvious way to write it
_SMALLEST_RING = 4
_RING_PARTS = 3  # the functions or answers in which a ring must agree
_PASSAGE = 6  # the fingerprints that make agreement in one of them
_SAME_PEOPLE = 0.6  # the overlap at which two sets of students count as one
_CHANCE = 1e-3  # how likely that overlap may be between sets drawn at random


class Rarity(Struct, frozen=True):
    """Works are known by their position in the class."""

    size: int
    holders: dict[int, list[int]]  # by fingerprint
    counts: dict[int, int]  # how many of those seem to have written it for themselves
    wrong: dict[WrongAnswer, list[int]]
    writers: Counter[str]  # how many wrote a part of each title
    rings: list[list[int]]


def measure(works: Sequence[Work]) -> Rarity:
    """Count who holds what."""
    holders: dict[int, list[int]] = defaultdict(list)
    wrong: dict[WrongAnswer, list[int]] = defaultdict(list)
    titles: dict[int, str] = {}
    for position, work in enumerate(works):
        for each in work.hashes():
            holders[each].append(position)
        for answer in work.wrong:
            wrong[answer].append(position)
        titles |= {f.hash: part.title for part in work.parts for f in part.fingerprints}
    writers = Counter(title for work in works for title in {part.title for part in work.parts})

    passages: dict[tuple[tuple[int, ...], str], int] = Counter(
        (tuple(holders[each]), title)
        for each, title in titles.items()
        if _SMALLEST_RING <= len(holders[each]) <= OBVIOUS * writers[title]
    )
    rings = _rings(passages, len(works))
    counts = {each: len(held) for each, held in holders.items()}
    for ring in rings:
        for each, inside in Counter(h for member in ring for h in works[member].hashes()).items():
            others = len(holders[each]) - inside
            if inside > max(len(ring) / 2, 2 * others):
                counts[each] = min(counts[each], 2 + others)
    return Rarity(len(works), holders, counts, wrong, writers, rings)


def _rings(passages: dict[tuple[tuple[int, ...], str], int], size: int) -> list[list[int]]:
    """`passages` has the number of fingerprints for each set of holders and title of a part."""
    seeds: list[set[int]] = []
    agreed: list[list[tuple[tuple[int, ...], str]]] = []
    seeds_of: dict[int, list[int]] = defaultdict(list)
    for (held, title), length in sorted(passages.items(), key=lambda item: -item[1]):
        if length < _PASSAGE:
            break
        near = sorted({seed for member in held[:: 1 + len(held) // 4] for seed in seeds_of[member]})
        seed = next((s for s in near if _same_people(seeds[s], held, size)), len(seeds))
        if seed == len(seeds):
            seeds.append(set(held))
            agreed.append([])
            for member in held:
                seeds_of[member].append(seed)
        agreed[seed].append((held, title))
    rings = []
    for found in agreed:
        titles: dict[int, set[str]] = defaultdict(set)
        for held, title in found:
            for member in held:
                titles[member].add(title)
        ring = sorted(member for member in titles if len(titles[member]) >= _RING_PARTS)
        if len(ring) >= _SMALLEST_RING:
            rings.append(ring)
    return rings


def _same_people(seed: set[int], held: tuple[int, ...], size: int) -> bool:
    both = len(seed.intersection(held))
    if both < _SAME_PEOPLE * (len(seed) + len(held) - both):
        return False
    ways = comb(len(seed), both) * comb(size - len(seed), len(held) - both)
    return ways / comb(size, len(held)) < _CHANCE
