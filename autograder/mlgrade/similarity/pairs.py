"""Finds the pairs worth a person's time, without comparing everybody with everybody."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import log2

from msgspec import Struct

from mlgrade.similarity.evidence import matches, shared_wrong, wrong_bits
from mlgrade.similarity.parts import Work, fingerprint
from mlgrade.similarity.rarity import Rarity

STRONG = 0.5  # the score at which the evidence is more than chance gives in a class of this size
LARGEST_SET = 50  # in a larger set of like works, each is paired with the first alone
_MARGIN = 9.0  # bits, beyond those that the luckiest of all pairs is expected to have
_PARTNERS = 8  # the works that each one is compared with in full
_LOOKED_UP = 3000  # entries of the index that are read to choose them
# The tokens of their own from which two works cannot be the same by chance, however many are.
_SAME_TEXT, _SAME_BUT_FOR_NAMES = 80, 160


class Pair(Struct, frozen=True):
    """Two works, by their positions. The first is always of this class."""

    first: int
    second: int
    score: float  # from 0 to 1; 1 for the same code throughout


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

    same = may_pair(pair for members in _same_code(works) for pair in _within(members, works))
    likely = may_pair(pair for ring in rarity.rings for pair in _within(ring, works))
    likely |= may_pair(_partners(works, rarity))
    evidence = {pair: weigh(*pair) for pair in likely - same}
    needed = _needed(works, evidence)
    pairs = [Pair(first, second, 1.0) for first, second in same]
    for (first, second), bits in evidence.items():
        wrong = shared_wrong(works[first], works[second], rarity)
        if bits >= needed or any(not w.expected and len(rarity.wrong[w]) == 2 for w in wrong):
            pairs.append(Pair(first, second, min(bits / (bits + needed), 0.99)))
    return sorted(pairs, key=lambda pair: (-pair.score, pair.first, pair.second))


def _needed(works: Sequence[Work], evidence: dict[tuple[int, int], float]) -> float:
    """The bits that stand out: more in a large class, and in one where strangers are alike."""
    inside = sum(not work.outside for work in works)
    possible = inside * (inside - 1) / 2 + inside * (len(works) - inside)
    by_work: list[list[float]] = [[0.0, 0.0, 0.0] for _ in works]
    for (first, second), bits in evidence.items():
        by_work[first].append(bits)
        by_work[second].append(bits)
    # A work's third closest is a stranger's, for a quarter of the class at least.
    thirds = sorted(sorted(each)[-3] for each in by_work)
    usual = thirds[len(works) // 4] if len(works) > _PARTNERS else 0.0
    return log2(max(possible, 1)) + _MARGIN + 2 * usual


def _same_code(works: Sequence[Work]) -> list[list[int]]:
    """Sets of works with the same code in any order, where there is enough of it to tell."""
    sets = defaultdict(list)
    for position, work in enumerate(works):
        code = {fingerprint(part.tokens): part for part in work.parts if part.kind == "code"}
        size = sum(len(part.tokens) for part in code.values())
        if size >= _SAME_BUT_FOR_NAMES:
            sets[frozenset(code)].append(position)
        elif size >= _SAME_TEXT:
            texts = (p.source[p.tokens[0].start : p.tokens[-1].end] for p in code.values())
            sets[frozenset(map(hash, texts))].append(position)
    return list(sets.values())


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
