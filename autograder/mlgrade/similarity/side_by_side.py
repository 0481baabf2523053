"""Two works, part beside part, with what they share marked."""

from collections import Counter
from collections.abc import Collection

from msgspec import Struct

from mlgrade.similarity.code import TOP_LEVEL
from mlgrade.similarity.evidence import matches
from mlgrade.similarity.parts import Part, Work
from mlgrade.similarity.rarity import Rarity

_PART_CHARACTERS = 20_000
_MOST_ROWS = 50


class Excerpt(Struct, frozen=True):
    """A part's text, in pieces that are marked "rare", "common" or not at all."""

    title: str
    kind: str
    place: str
    pieces: list[tuple[str, str]]


class Row(Struct, frozen=True):
    """A part beside the one most like it in the other work."""

    left: Excerpt
    right: Excerpt
    share: float  # of the left one's tokens
    others: int  # how many other works hold the rarest thing shared


def side_by_side(
    first: Work, second: Work, wrong: Collection[str], rarity: Rarity, *, whole: bool
) -> list[Row]:
    """The parts that count as evidence or are named in `wrong`, or all. The weightiest lead."""
    ours, theirs = set(first.hashes()), set(second.hashes())
    forth, back = matches(first, theirs, rarity), matches(second, ours, rarity)
    holder = {f.hash: n for n, part in enumerate(second.parts) for f in part.fingerprints}
    titled = {part.title: n for n, part in enumerate(second.parts) if part.title != TOP_LEVEL}
    chosen = []
    for position, part in enumerate(first.parts):
        likest = Counter(holder[f.hash] for f in part.fingerprints if f.hash in holder)
        twin = titled.get(part.title, max(likest, key=likest.__getitem__, default=None))
        if twin is not None:
            bits = forth.get(position, 0.0) + back.get(twin, 0.0)
            if bits or part.title in wrong or (whole and likest):
                chosen.append((bits, part, second.parts[twin]))
    rows = []
    for _, part, other in sorted(chosen, key=lambda each: -each[0])[:_MOST_ROWS]:
        left, right = _marks(part, theirs, rarity), _marks(other, ours, rarity)
        holders = (len(rarity.holders[f.hash]) for f in part.fingerprints if f.hash in theirs)
        share, others = sum(map(bool, left)) / len(left), min(holders, default=2) - 2
        rows.append(Row(_excerpt(part, left), _excerpt(other, right), share, others))
    return rows


def _marks(part: Part, other: Collection[int], rarity: Rarity) -> list[str]:
    """For each token: "rare" or "common" if the other work has it too."""
    marks = [""] * len(part.tokens)
    for each in part.fingerprints:
        if each.hash in other:
            rare = rarity.counts[each.hash] <= max(2, rarity.size / 10)
            for position in range(each.first, each.stop):
                marks[position] = "rare" if rare else marks[position] or "common"
    return marks


def _excerpt(part: Part, marks: list[str]) -> Excerpt:
    source, end = part.source, min(part.end, part.start + _PART_CHARACTERS)
    pieces: list[tuple[str, str]] = []
    position = part.start
    for mark, token in zip(marks, part.tokens, strict=True):
        if token.end > end:
            break
        gap, word = source[position : token.start], source[token.start : token.end]
        # A mark stops with its line, so that comments and given lines stay unmarked.
        if pieces and pieces[-1][0] == mark and "\n" not in gap:
            pieces[-1] = (mark, pieces[-1][1] + gap + word)
        else:
            pieces += [("", gap), (mark, word)]
        position = token.end
    pieces.append(("", source[position:end] + ("\n[cut short]" if end < part.end else "")))
    line = source.count("\n", 0, part.start) + 1
    place = f"{part.place}, line {line}" if part.kind == "code" else part.place
    return Excerpt(part.title, part.kind, place, pieces)
