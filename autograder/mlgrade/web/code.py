"""A student's files as highlighted lines, with the places that diagnoses point to."""

import re
from collections import defaultdict
from functools import lru_cache

from markupsafe import Markup, escape
from msgspec import Struct
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers.python import PythonLexer

from mlgrade.classroom.exhibits import read_cells
from mlgrade.model.report import Diagnosis, Report
from mlgrade.submission import Files
from mlgrade.submission.answers import PASTED
from mlgrade.text import decode

Place = tuple[str, int | None, int]  # a file, a notebook's cell, a line
_CODE = re.compile(r"\.(py|ipynb)(\.txt|\.json)?$", re.IGNORECASE)
_TEXT = re.compile(r"\.(md|markdown|txt|tex)$", re.IGNORECASE)
_MOST_CHARACTERS = 400_000  # on one page; the other files can be downloaded


class Listing(Struct, frozen=True):
    """A script, a text file, or one cell of a notebook."""

    file: str
    cell: int | None
    text: str
    is_code: bool
    figures: tuple[bytes, ...] = ()

    @property
    def lines(self) -> list[str]:
        """As the student typed them."""
        return self.text.removesuffix("\n").split("\n")

    @property
    def drawn(self) -> list[Markup]:
        """The same lines as HTML."""
        return _highlighted(self.text) if self.is_code else list(map(escape, self.lines))


def listings(files: Files) -> dict[str, list[Listing]]:
    """The files that can be shown as text, by path: code first, and shallow before deep."""
    paths = [path for path in files.contents if _CODE.search(path) or _TEXT.search(path)]
    shown, room = {}, _MOST_CHARACTERS
    for path in sorted(paths, key=lambda path: (path.count("/"), not _CODE.search(path), path)):
        data, is_code = files.contents[path], bool(_CODE.search(path))
        if is_code and (cells := read_cells(data)):
            parts = [
                Listing(path, number, _short(cell.text), cell.is_code, cell.figures)
                for number, cell in enumerate(cells, 1)
            ]
        else:
            parts = [Listing(path, None, _short(decode(data)), is_code)]
        if (size := sum(len(part.text) for part in parts)) <= room:
            shown[path], room = parts, room - size
    return shown


def diagnosed(report: Report, files: Files) -> dict[Place, dict[str, Diagnosis]]:
    """For each line that a diagnosis names, the diagnoses by question."""
    found: dict[Place, dict[str, Diagnosis]] = defaultdict(dict)
    for question in report.questions:
        for diagnosis in (question.diagnosis, *(check.diagnosis for check in question.checks)):
            if diagnosis and (place := _place(diagnosis, files)):
                found[place].setdefault(question.name, diagnosis)
    return dict(found)


def _place(diagnosis: Diagnosis, files: Files) -> Place | None:
    if diagnosis.file and diagnosis.line:
        return diagnosis.file, diagnosis.cell, diagnosis.line
    # Results that were stored without a place still name one in their text.
    for path in sorted(filter(_CODE.search, files.contents), key=len, reverse=True):
        if said := re.search(rf"{re.escape(path)}(?:, cell (\d+))?, line (\d+)", diagnosis.message):
            return path, int(said[1]) if said[1] else None, int(said[2])
    return None


def _short(text: str) -> str:
    return PASTED.sub("(a pasted image)", re.sub(r"\r\n?", "\n", text))


@lru_cache(maxsize=256)
def _highlighted(text: str) -> list[Markup]:
    drawn = highlight(text, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return [Markup(line) for line in drawn.removesuffix("\n").split("\n")]
