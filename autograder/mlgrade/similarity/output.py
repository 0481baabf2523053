"""pairs.csv, and the page that shows the pairs side by side."""

from collections.abc import Sequence
from itertools import product

from msgspec import Struct

from mlgrade.classroom.tables import format_table
from mlgrade.report.html import render
from mlgrade.similarity.evidence import shared_wrong
from mlgrade.similarity.pairs import STRONG, Pair
from mlgrade.similarity.parts import Work
from mlgrade.similarity.rarity import Rarity
from mlgrade.similarity.side_by_side import Row, side_by_side

_SHOWN_CHARACTERS = 1_500_000  # of students' text on the page; later pairs are only named
_LISTED_PAIRS = 1_000


class Comparison(Struct, frozen=True):
    """What the page says of one pair."""

    first: Work
    second: Work
    score: float
    wrong: list[tuple[str, int]]  # each question, with how many others fail it alike
    rows: list[Row]  # empty once the page is full


class Cluster(Struct, frozen=True):
    """Works that pairs link together, with the best pairs that link them all."""

    members: list[Work]
    comparisons: list[Comparison]


def pairs_table(works: Sequence[Work], pairs: Sequence[Pair]) -> str:
    """A row for each two students, so a group's pair has one for each member."""
    rows = (
        (student, other, round(pair.score, 3))
        for pair in pairs
        for student, other in product(works[pair.first].students, works[pair.second].students)
    )
    return format_table([("student", "other", "score"), *rows])


def page(
    title: str, works: Sequence[Work], pairs: Sequence[Pair], rarity: Rarity, notes: Sequence[str]
) -> str:
    """One file that needs no network and runs no script."""
    room = _SHOWN_CHARACTERS

    def compare(pair: Pair) -> Comparison:
        nonlocal room
        first, second = works[pair.first], works[pair.second]
        wrong = {w.question: len(rarity.wrong[w]) - 2 for w in shared_wrong(first, second, rarity)}
        rows = side_by_side(first, second, wrong, rarity, whole=pair.whole) if room > 0 else []
        excerpts = (excerpt for row in rows for excerpt in (row.left, row.right))
        room -= sum(len(text) + 20 for excerpt in excerpts for _, text in excerpt.pieces)
        return Comparison(first, second, pair.score, list(wrong.items()), rows)

    links, cluster_of = _links([pair for pair in pairs if pair.score >= STRONG], len(works))
    weak = [pair for pair in pairs if pair.score < STRONG]
    clusters: dict[int, Cluster] = {}
    for pair in links[:_LISTED_PAIRS]:
        cluster = clusters.setdefault(cluster_of[pair.first], Cluster([], []))
        cluster.comparisons.append(compare(pair))
    for position, work in enumerate(works):
        if cluster_of[position] in clusters:
            clusters[cluster_of[position]].members.append(work)
    return render(
        "similar.html",
        title=title,
        compared=sum(not work.outside for work in works),
        outside=sum(work.outside for work in works),
        clusters=list(clusters.values()),
        leads=[compare(pair) for pair in weak[:_LISTED_PAIRS]],
        unlisted=len(links[_LISTED_PAIRS:]) + len(weak[_LISTED_PAIRS:]),
        notes=notes,
    )


def _links(pairs: Sequence[Pair], size: int) -> tuple[list[Pair], list[int]]:
    """The pairs that join works not yet joined by better ones, and each work's cluster."""
    parent = list(range(size))

    def root(work: int) -> int:
        while parent[work] != work:
            parent[work] = parent[parent[work]]
            work = parent[work]
        return work

    links = []
    for pair in pairs:
        if (first := root(pair.first)) != (second := root(pair.second)):
            parent[second] = first
            links.append(pair)
    return links, [root(work) for work in range(size)]
