"""What the readers of both tools' notebooks share."""

import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.config import Written
from mlgrade.errors import StaffError
from mlgrade.model.notebook import SourceCell
from mlgrade.text import decode

# Other metadata may hold a saved output, such as a widget's state or Colab's copy of a table.
_CELL_METADATA = ("deletable", "editable", "format", "raw_mimetype", "slideshow", "tags")
_NOTEBOOK_METADATA = ("kernelspec", "language_info")


class RawCell(Struct, frozen=True):
    """A cell as it was saved."""

    cell_type: str
    source: str | list[str] = ""
    metadata: dict[str, Any] = {}
    id: str = ""
    attachments: dict[str, Any] | None = None
    outputs: list[dict[str, Any]] = []
    number: int = 0

    @property
    def text(self) -> str:
        """Its source, with LF line ends."""
        return re.sub(r"\r\n?", "\n", "".join(self.source))


class RawNotebook(Struct, frozen=True):
    """A notebook as it was saved."""

    cells: list[RawCell]
    metadata: dict[str, Any] = {}


class CellError(Exception):
    """A fault in one cell, to which the caller adds the file's name."""


def refuse(cell: RawCell, problem: str) -> NoReturn:
    """Stop reading the notebook, and name the cell."""
    raise CellError(f"cell {cell.number}: {problem}.")


def read_raw(path: Path) -> RawNotebook:
    """A Python notebook, with its cells numbered from 1."""
    try:
        notebook = msgspec.convert(json.loads(decode(path.read_bytes())), RawNotebook)
    except OSError as error:
        raise StaffError(f"Cannot read {path}: {error.strerror}.") from None
    except (msgspec.ValidationError, ValueError) as error:
        raise StaffError(f"{path} is not a whole notebook of format 4: {error}.") from None
    kernel = notebook.metadata.get("kernelspec")
    language = str(kernel.get("language", "python") if isinstance(kernel, dict) else "python")
    if "python" not in language.lower():
        raise StaffError(f"{path} is written in {language}, and only Python can be graded.")
    return RawNotebook(
        [replace(cell, number=number) for number, cell in enumerate(notebook.cells, 1)],
        {key: notebook.metadata[key] for key in _NOTEBOOK_METADATA if key in notebook.metadata},
    )


def released(cell: RawCell, text: str, solved: str | None = None, **fields: Any) -> SourceCell:
    """The cell for students. It keeps only the images that its text still shows."""
    shown = unquote(text)
    return SourceCell(
        kind=cell.cell_type,
        text=text,
        solved=text if solved is None else solved,
        number=cell.number,
        id=cell.id,
        metadata={key: cell.metadata[key] for key in _CELL_METADATA if key in cell.metadata}
        | fields.pop("metadata", {}),
        attachments={
            name: image
            for name, image in (cell.attachments or {}).items()
            if f"attachment:{unquote(name)}" in shown
        },
        **fields,
    )


def points_of(cell: RawCell, value: object) -> float:
    """A number of points, as a cell gives it."""
    try:
        if 0 <= (points := float(str(value))) <= 1e6:
            return points
    except ValueError:
        pass
    refuse(cell, f"points must be a number, 0 or more, and not {value!r}")


def written_question(
    name: str,
    points: float,
    prompt: Iterable[str],
    answer: str,
    rubric: str,
    taken: Collection[str],
) -> Written:
    """A question for staff to mark. Its id is the nearest to `name` that is allowed and free."""
    id = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    id = id if id[:1].isalpha() else f"q_{id}".rstrip("_")
    while id in taken:
        id += "_written"
    return Written(id, name, points, "\n\n".join(prompt).strip(), rubric.strip(), answer.strip())


def as_markdown(kind: str, text: str) -> str:
    """A cell's text, with code in a fence."""
    return f"```python\n{text}\n```" if kind == "code" else text
