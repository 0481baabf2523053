"""A marked file, cut into the cells of a notebook."""

import ast
import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from msgspec import Struct

from mlgrade.assignment.scaffold import Scaffold, bound

_NEW_CELL = re.compile(r"#\s*%%")


class Piece(Struct, frozen=True):
    """The code of one cell."""

    stub: str
    names: tuple[str, ...] = ()  # the questions that it completes
    solved: str = ""  # with the solution between nbgrader's markers, if the author placed those


def pieces(scaffold: Scaffold, asked: Collection[str]) -> list[Piece]:
    """In the file's order: a cell for each question, and the code between them, cut at `# %%`."""
    lines, body = scaffold.lines, ast.parse("\n".join(scaffold.lines)).body
    homes = {name: node for node in body for name in bound(node) if name in asked}
    spans = {node: scaffold.whole(node) for node in body}
    wanted = {number for number, line in enumerate(lines, 1) if _NEW_CELL.match(line)}
    for first, last in (spans[node] for node in homes.values()):
        while first > 1 and lines[first - 2].startswith("#") and not scaffold.hides(first - 1):
            first -= 1
        wanted |= {first, last + 1}
    whole = [*spans.values(), *((region.first, region.last) for region in scaffold.regions)]
    cuts = sorted(
        {1, len(lines) + 1} | {n for n in wanted if not any(a < n <= b for a, b in whole)}
    )

    def each() -> Iterator[Piece]:
        for first, end in pairwise(cuts):
            names = tuple(name for name, node in homes.items() if first <= node.lineno < end)
            if stub := scaffold.text(first, end - 1):
                yield Piece(stub, names, scaffold.text(first, end - 1, solved=True))

    return list(each())
