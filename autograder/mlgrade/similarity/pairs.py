"""Finds the pairs worth a person's time, without comparing everybody with everybody."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from math import log2

from msgspec import Struct

from mlgrade.similarity.evidence import matches, shared_wrong, wrong_bits
from mlgrade.similarity.padding import containing, unusualness
from mlgrade.similarity.parts import Part, Work, fingerprint
from mlgrade.similarity.rarity import Rarity

STRONG = 0.5  # the score at which the evidence is more than chance gives in a class of this size
LARGEST_SET = 50  # in a larger set of like works, each is paired with the first alone
_MARGIN = 9.0  # bits, beyond those that the luckiest of all pairs is expected to have
_PADDED_MARGIN = 4.0  # less, since no lucky parts are picked when all of a work must match
_PARTNERS = 8  # the works that each one is compared with in full
_LOOKED_UP = 3000  # entries of the index that are read to choose them
# The tokens of their own from which two works cannot be the same by chance, however many are.
_SAME_TEXT, _SAME_BUT_FOR_NAMES = 80, 160


class Pair(Struct, frozen=True):
    """Two works, by their positions. The first is always of this class."""

    first: int
    second: int
    score: float  # from 0 to 1; 1 for the same code throughout
    whole: bool = False  # one has all the code of the other


def find_pairs(works: Sequence[Work], rarity: Rarity) -> list[Pair]:
    """The pairs that score `STRONG` or more, and those with an odd mistake that is theirs alone."""
    hashes = [set(work.hashes()) for work in works]

    def weigh(first: int, second: int) -> float:
        forth = matches(works[first], hashes[second], rarity)
        back = matches(works[second], hashes[first], rarity)
        wrong = shared_wrong(works[first], works[second], rarity)
        titles = {works[first].parts[position].title for position in forth}
        return (sum(forth.values()) + sum(back.values())) / 2 + wrong_bits(wrong, titles, rarity)

    def may_pair(candidates: Iterable[tuple[int, int]]) -> set[tuple[int, int]]:
        ordered = (sorted(pair, key=lambda n: (works[n].outside, n)) for pair in candidates)
        return {
            (a, b) for a, b in ordered if not (works[a].outside or works[a].team & works[b].team)
        }

    sets = _same_code(works)
    same = may_pair(pair for members in sets for pair in _within(members, works))
    likely = may_pair(pair for ring in rarity.rings for pair in _within(ring, works))
    likely |= may_pair(_partners(works, rarity))
    evidence = {pair: weigh(*pair) for pair in likely - same}
    luck = _luck(works)
    needed = luck + _MARGIN + 2 * _usual(works, evidence)
    scores = {}
    for (first, second), bits in evidence.items():
        wrong = shared_wrong(works[first], works[second], rarity)
        if bits >= needed or any(not w.expected and len(rarity.wrong[w]) == 2 for w in wrong):
            scores[first, second] = _score(bits, needed)
    whole = set(same)
    for candidates, bits in _padded(sets, works, rarity):
        if (score := _score(bits, luck + _PADDED_MARGIN)) >= STRONG:
            for pair in may_pair(candidates):
                scores[pair] = max(score, scores.get(pair, 0.0))
                whole.add(pair)
    scores |= dict.fromkeys(same, 1.0)
    pairs = [Pair(*pair, score, pair in whole) for pair, score in scores.items()]
    return sorted(pairs, key=lambda pair: (-pair.score, pair.first, pair.second))


def _score(bits: float, needed: float) -> float:
    return min(bits / (bits + needed), 0.99)


def _luck(works: Sequence[Work]) -> float:
    """The bits that the luckiest of all pairs is expected to have."""
    inside = sum(not work.outside for work in works)
    possible = inside * (inside - 1) / 2 + inside * (len(works) - inside)
    return log2(max(possible, 1))


def _usual(works: Sequence[Work], evidence: dict[tuple[int, int], float]) -> float:
    """The bits that strangers share in this class."""
    by_work: list[list[float]] = [[0.0, 0.0, 0.0] for _ in works]
    for (first, second), bits in evidence.items():
        by_work[first].append(bits)
        by_work[second].append(bits)
    # A work's third closest is a stranger's, for a quarter of the class at least.
    thirds = sorted(sorted(each)[-3] for each in by_work)
    return thirds[len(works) // 4] if len(works) > _PARTNERS else 0.0


def _code(work: Work) -> tuple[dict[int, Part], int]:
    """Its distinct parts of code by their fingerprints, and how many tokens they have."""
    code = {fingerprint(part.tokens): part for part in work.parts if part.kind == "code"}
    return code, sum(len(part.tokens) for part in code.values())


def _same_code(works: Sequence[Work]) -> list[list[int]]:
    """Sets of works with the same code in any order, where there is enough of it to tell."""
    sets = defaultdict(list)
    for position, work in enumerate(works):
        code, size = _code(work)
        if size >= _SAME_BUT_FOR_NAMES:
            sets[frozenset(code)].append(position)
        elif size >= _SAME_TEXT:
            texts = (p.source[p.tokens[0].start : p.tokens[-1].end] for p in code.values())
            sets[frozenset(map(hash, texts))].append(position)
    return list(sets.values())


def _padded(
    sets: list[list[int]], works: Sequence[Work], rarity: Rarity
) -> Iterator[tuple[Iterable[tuple[int, int]], float]]:
    """For each set of the same code, its pairs with the works that add to it, and their bits."""
    for members in sets:
        work = works[members[0]]
        holders = containing(work, works, rarity)
        padded = set(holders).difference(members)
        if padded and _code(work)[1] >= _SAME_BUT_FOR_NAMES:
            sources = members if len(holders) <= LARGEST_SET else members[:1]
            yield product(sources, padded), unusualness(work, len(holders), rarity)


def _within(members: list[int], works: Sequence[Work]) -> Iterator[tuple[int, int]]:
    if len(members) <= LARGEST_SET:
        yield from combinations(members, 2)
        return
    hub = min(members, key=lambda member: not works[member].outside)
    yield from ((hub, member) for member in members if member != hub)


def _partners(works: Sequence[Work], rarity: Rarity) -> Iterator[tuple[int, int]]:
    """For each work, the few that hold most of its rarest fingerprints, or a rare mistake."""
    for position, work in enumerate(works):
        # Most fingerprints of a function have the same holders, who need reading only once.
        shared = Counter(
            tuple(held)
            for each in work.hashes()
            if 1 < len(held := rarity.holders[each]) <= 4 * LARGEST_SET
        )
        votes: dict[int, float] = defaultdict(float)
        budget = _LOOKED_UP
        for holders in sorted(shared, key=len):
            if (budget := budget - len(holders)) < 0:
                break
            vote = shared[holders] / len(holders)
            for holder in holders:
                votes[holder] += vote
        votes.pop(position, None)
        chosen = sorted(votes, key=votes.__getitem__, reverse=True)[:_PARTNERS]
        for answer in work.wrong:
            if len(rarity.wrong[answer]) <= _PARTNERS:
                chosen += rarity.wrong[answer]
        yield from ((position, other) for other in chosen if other != position)
