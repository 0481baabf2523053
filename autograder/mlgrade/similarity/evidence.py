"""How surprising it is that two works share what they do, in bits: each halves the chance.

The constants were set on the classes of benchmarks/similarity.py.
"""

from collections.abc import Collection
from math import log2

from mlgrade.similarity.parts import Work, WrongAnswer
from mlgrade.similarity.rarity import Rarity

# What a fingerprint is worth when nobody else has it. Sentences vary more than code.
_BITS = {"code": 0.5, "answer": 1.5}
_PART_COST = 2.0  # among many parts, some match by luck
_KNOWN_CLASS = 64  # in a smaller class, "nobody else has it" says less
_UNLISTED_MISTAKE_BITS = 6.0
_SMALLEST_CLASS = 6  # in which a mistake that two make is rare


def matches(work: Work, other: Collection[int], rarity: Rarity) -> dict[int, float]:
    """The bits of each part of `work`, by position, that is like the `other` fingerprints."""
    trust = min(1.0, log2(rarity.size + 1) / log2(_KNOWN_CLASS))
    prints = [f.hash in other for p in work.parts if p.kind == "code" for f in p.fingerprints]
    # When all the code matches, no lucky parts were picked from it.
    cost = _PART_COST * min(1.0, 10 * prints.count(False) / len(prints)) if prints else _PART_COST
    found = {}
    counted: set[int] = set()  # a habit, or a function pasted twice, is evidence only once
    for position, part in enumerate(work.parts):
        shared = [f for f in part.fingerprints if f.hash in other]
        fresh = {f.hash: rarity.counts[f.hash] for f in shared if f.hash not in counted}
        if not fresh:
            continue
        counted.update(fresh)
        share = len({n for f in shared for n in range(f.first, f.stop)}) / len(part.tokens)
        # The fingerprints of one function go together, so only the rarest counts in full. The
        # others count as far as the class has failed to show that they follow from it.
        choice = log2(max(rarity.writers[part.title] / min(fresh.values()), 1))
        length = _BITS[part.kind] * trust * sum(1 / (count - 1) for count in fresh.values())
        # Scraps of code match by chance far more readily than scraps of prose.
        weight = share**2 if part.kind == "code" else share**0.5
        if (bits := weight * (choice + length) - cost) > 0:
            found[position] = bits
    return found


def shared_wrong(work: Work, other: Work, rarity: Rarity) -> list[WrongAnswer]:
    """The wrong answers that both give and few others do, rarest first."""
    most = max(2, rarity.size // 10) if rarity.size >= _SMALLEST_CLASS else 0
    both = [w for w in work.wrong if w in other.wrong and len(rarity.wrong[w]) <= most]
    return sorted(both, key=lambda answer: (answer.expected, len(rarity.wrong[answer])))


def wrong_bits(wrong: list[WrongAnswer], matched: Collection[str], rarity: Rarity) -> float:
    """What those add. `matched` names the functions whose code has been counted already."""
    bits = 0.0
    for rank, answer in enumerate(wrong, 1):
        count = len(rarity.wrong[answer])
        choice = 0.0 if answer.question in matched else log2(rarity.size / count)
        oddity = 0.0 if answer.expected else _UNLISTED_MISTAKE_BITS / (count - 1)
        bits += (choice + oddity) / rank  # one slip often spoils several questions
    return bits
