"""A student's notebook, cell by cell, and which of the instructor's cells each one stands for."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

from msgspec import Struct

from mlgrade.model.notebook import Source, SourceCell
from mlgrade.submission.document import MAX_CODE_CHARACTERS, cell_text, readable_cells
from mlgrade.text import decode

MAX_CELLS = 5_000
CHECK = re.compile(r"""^grader\.check\(\s*["']([^"'\n]+)["']\s*\)""", re.MULTILINE)
# What otter adds to the text of a question.
_ADDED = re.compile(r"<!-- (?:BEGIN|END) QUESTION -->|^_Points:_ [\d.]+$", re.MULTILINE)
_ALIKE = 0.6  # the share of a cell's words that an edited copy still has
_MAX_COMPARED = 20_000  # pairs of cells


class HandedCell(Struct, frozen=True):
    """One of the student's cells."""

    number: int  # from 1
    kind: str
    text: str
    id: str = ""
    grade_id: str = ""
    ignored: bool = False  # tagged so that otter does not run it
    attachments: dict[str, Any] = {}
    outputs: tuple[dict[str, Any], ...] = ()


class HandedNotebook(Struct, frozen=True):
    """A submitted notebook, set against the instructor's."""

    path: str
    cells: tuple[HandedCell, ...]
    places: dict[int, int]  # from an index in the instructor's cells to one in these
    damaged: bool = False  # it is not valid JSON, so cells may be missing


def read_handed(path: str, data: bytes, source: Source) -> HandedNotebook | None:
    """The notebook in a file, whatever its name. None if it holds none, or is past the limits."""
    if not re.match(rb"\W{0,40}\{", data):
        return None
    text, damaged = decode(data), False
    try:
        listed = json.loads(text, strict=False)["cells"]
        cells = [_cell(number, fields) for number, fields in enumerate(listed, 1)]
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        found = enumerate(readable_cells(text), 1)
        cells, damaged = [HandedCell(n, str(kind), cell_text(s)) for n, (kind, s) in found], True
    code = sum(len(cell.text) for cell in cells if cell.kind == "code")
    if not cells or len(cells) > MAX_CELLS or code > MAX_CODE_CHARACTERS:
        return None
    return HandedNotebook(path, tuple(cells), _align(source.cells, cells), damaged)


def bare(text: str) -> str:
    """A cell's text without what otter has added to it."""
    return _ADDED.sub("", text).strip()


def same_text(one: str, other: str) -> bool:
    """Whether two cells differ only in white space, and in what otter adds."""
    return bare(one).split() == bare(other).split()


def _cell(number: int, fields: dict[str, Any]) -> HandedCell:
    metadata = _mapping(fields.get("metadata"))
    tags, outputs = metadata.get("tags"), fields.get("outputs")
    return HandedCell(
        number,
        str(fields.get("cell_type")),
        cell_text(fields.get("source")),
        id=str(fields.get("id") or metadata.get("id") or ""),  # Colab keeps it in the metadata
        grade_id=str(_mapping(metadata.get("nbgrader")).get("grade_id") or ""),
        ignored=(isinstance(tags, list) and "otter_ignore" in tags)
        or bool(_mapping(metadata.get("otter")).get("ignore")),
        attachments=_mapping(fields.get("attachments")),
        outputs=tuple(map(_mapping, outputs if isinstance(outputs, list) else ())),
    )


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _align(ours: Sequence[SourceCell], theirs: Sequence[HandedCell]) -> dict[int, int]:
    """By a mark that names the cell, wherever it now is; then by text, between those."""
    places: dict[int, int] = {}
    words = [_words(cell.text) for cell in theirs]

    def likeness(index: int, place: int) -> float:
        own = _words(ours[index].text)
        if ours[index].role == "answer":  # which has grown by the student's work
            return len(own & words[place]) / max(len(own), 1) - 0.001 * (not own <= words[place])
        return len(own & words[place]) / max(len(own | words[place]), 1)

    def claim(fits: Callable[[SourceCell, HandedCell], object]) -> None:
        taken = set(places.values())
        for index, cell in enumerate(ours):
            found = [p for p, other in enumerate(theirs) if p not in taken and fits(cell, other)]
            if found and index not in places:  # a pasted copy has the marks of its original
                kept = cell.role != "answer"
                places[index] = max(found, key=lambda p: (kept and likeness(index, p), p))
                taken.add(places[index])

    checks = {cell.number: CHECK.findall(cell.text) for cell in theirs if cell.kind == "code"}
    claim(lambda a, b: a.grade_id and a.grade_id == b.grade_id)
    claim(lambda a, b: a.role == "test" and a.tests[0] in checks.get(b.number, ()))
    # Some editors number the cells afresh, so an id alone could name another cell.
    claim(lambda a, b: a.id == b.id and len(a.id) >= 8 and not re.fullmatch(r"cell.?\d+", a.id))
    for left, right in list(_gaps(places, len(ours), len(theirs))):
        keys = [" ".join(bare(ours[i].text).split()) or i for i in left]
        others = [" ".join(bare(theirs[p].text).split()) for p in right]
        for i, p, size in SequenceMatcher(None, keys, others, False).get_matching_blocks():
            for index, place in zip(left[i : i + size], right[p : p + size], strict=True):
                if place not in places.values():
                    places[index] = place
    for left, right in list(_gaps(places, len(ours), len(theirs))):
        for index in left if len(left) * len(right) <= _MAX_COMPARED else ():
            taken = set(places.values())
            free = [p for p in right if theirs[p].kind == ours[index].kind and p not in taken]
            scores = {place: likeness(index, place) for place in free}
            # A match replaces the student's cell with a test, so theirs must hold no answer.
            if ours[index].role in ("test", "locked"):
                scores = {p: s for p, s in scores.items() if _adds_no_name(ours[index], theirs[p])}
            if scores and scores[best := max(scores, key=scores.__getitem__)] >= _ALIKE:
                places[index], right = best, [place for place in right if place > best]
    return places


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", bare(text[:20_000]))) - {"raise", "NotImplementedError"}


def _adds_no_name(ours: SourceCell, theirs: HandedCell) -> bool:
    bound = re.findall(r"(?m)^(?:(?:def|class) +(\w+)|(\w+) *=)", theirs.text)
    return theirs.kind != "code" or {a or b for a, b in bound} <= _words(ours.text)


def _gaps(places: dict[int, int], ours: int, theirs: int) -> Iterator[tuple[list[int], list[int]]]:
    """Each run of the instructor's unmatched cells, with the student's that could be them."""
    taken, before, start = set(places.values()), -1, 0
    for index, place in [*sorted(places.items()), (ours, theirs)]:
        if start < index:
            yield [*range(start, index)], [p for p in range(before + 1, place) if p not in taken]
        before, start = place, index + 1
