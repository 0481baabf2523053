"""An instructor's notebook with its tests, whichever tool it was written for."""

import json
import re
from typing import Any, Literal

from msgspec import Struct

# How a test says that it passed. "cell" ends without an error, and may end in a score. "output"
# prints the expected text. "function" is one function, whose parameters name the student's globals.
Style = Literal["cell", "output", "function"]
# A "locked" cell always runs as the instructor wrote it. A "test" cell is replaced by its test.
Role = Literal["given", "locked", "answer", "task", "test"]


class Case(Struct, frozen=True, kw_only=True):
    """One piece of test code, which passes or fails as a whole."""

    code: str
    points: float
    cell: int  # its number in the instructor's notebook
    hidden: bool = False
    preview: bool = False  # it is the visible part of the next case, which alone is scored
    expected: str = ""
    success_message: str = ""
    failure_message: str = ""


class Test(Struct, frozen=True, kw_only=True):
    """One automatically graded question."""

    name: str
    style: Style
    cases: tuple[Case, ...]
    all_or_nothing: bool = False


class SourceCell(Struct, frozen=True, kw_only=True):
    """A cell that students get."""

    kind: str  # "code", "markdown" or "raw"
    text: str  # as students get it
    solved: str  # as it stands in a submission with full marks
    number: int  # of the cell that it comes from in the instructor's notebook
    role: Role = "given"
    id: str = ""  # Jupyter's
    grade_id: str = ""  # nbgrader's
    tests: tuple[str, ...] = ()  # those that run once this cell has
    written: str = ""  # the written question that is answered here
    metadata: dict[str, Any] = {}
    attachments: dict[str, Any] = {}


class Seed(Struct, frozen=True):
    """What is set before each cell of a graded notebook: a variable, or else the generators."""

    value: int
    variable: str | None = None


class Source(Struct, frozen=True, kw_only=True):
    """All that grading needs of the instructor's notebook."""

    tool: Literal["nbgrader", "otter"]
    file: str
    cells: tuple[SourceCell, ...]
    tests: tuple[Test, ...]
    seed: Seed | None = None
    metadata: dict[str, Any] = {}
    files: tuple[str, ...] = ()  # the files and folders that it says students get
    grader_files: tuple[str, ...] = ()  # those that it says only grading gets
    remarks: tuple[str, ...] = ()  # what was not carried over, each with its cell


def notebook_text(source: Source, *, solved: bool = False) -> str:
    """The .ipynb that students get, or with `solved` one with full marks. It has no output."""
    cells: list[dict[str, Any]] = []
    for index, cell in enumerate(source.cells):
        id = cell.id if re.fullmatch(r"[\w-]{1,64}", cell.id, re.ASCII) else ""
        if not id or any(id == other["id"] for other in cells):
            id = f"cell-{index}-{cell.number}"
        fields: dict[str, Any] = {"cell_type": cell.kind, "id": id, "metadata": cell.metadata}
        if cell.kind == "code":
            fields |= {"execution_count": None, "outputs": []}
        elif cell.attachments:
            fields["attachments"] = cell.attachments
        cells.append(fields | {"source": (cell.solved if solved else cell.text).splitlines(True)})
    whole = {"cells": cells, "metadata": source.metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(whole, indent=1) + "\n"
