"""Reads an nbgrader source notebook."""

import ast
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from mlgrade.assignment.config import Written
from mlgrade.assignment.notebook.cells import (
    RawCell,
    RawNotebook,
    as_markdown,
    points_of,
    refuse,
    released,
    written_question,
)
from mlgrade.errors import StaffError
from mlgrade.model.notebook import Case, Role, Source, SourceCell, Test
from mlgrade.text import decode

CONFIG = "nbgrader_config.py"
# What a course may change in nbgrader's config, in nbgrader's own spelling.
DEFAULTS: dict[str, Any] = {
    "ClearSolutions.begin_solution_delimeter": "BEGIN SOLUTION",
    "ClearSolutions.end_solution_delimeter": "END SOLUTION",
    "ClearSolutions.code_stub": {"python": "# YOUR CODE HERE\nraise NotImplementedError()"},
    "ClearSolutions.text_stub": "YOUR ANSWER HERE",
    "ClearHiddenTests.begin_test_delimeter": "BEGIN HIDDEN TESTS",
    "ClearHiddenTests.end_test_delimeter": "END HIDDEN TESTS",
    "ClearMarkScheme.begin_mark_scheme_delimeter": "BEGIN MARK SCHEME",
    "ClearMarkScheme.end_mark_scheme_delimeter": "END MARK SCHEME",
}
_MISSPELT = re.compile(
    r"(?im)^\W*(BEGIN|START)[\s_]*(HIDDEN[\s_]*TESTS?|SOLUTIONS?|MARK(ING)?[\s_]*SCHEME)\W*$"
)


class _Split(Struct, frozen=True):
    """A text whose marked regions have been found."""

    without: str  # each region replaced by the stub
    whole: str  # only the marker lines are gone
    inside: str
    found: bool


def is_nbgrader(notebook: RawNotebook) -> bool:
    """Whether some cell is marked as an answer, a test or a task."""
    return any(
        _flags(c).get(flag) for c in notebook.cells for flag in ("grade", "solution", "task")
    )


def read_settings(path: Path) -> dict[str, Any]:
    """The constants that a config assigns to `c`, as in "Execute.timeout". It is never run."""
    try:
        body = ast.parse(decode(path.read_bytes())).body if path.is_file() else []
    except SyntaxError as error:
        raise StaffError(f"{path}, line {error.lineno}: {error.msg}.") from None
    settings = {}
    for node in body:
        if isinstance(node, ast.Assign) and (name := ast.unparse(node.targets[0]))[:2] == "c.":
            try:
                settings[name[2:]] = ast.literal_eval(node.value)
            except ValueError:
                if name[2:] in DEFAULTS:
                    raise StaffError(
                        f"{path}, line {node.lineno}: write out the value of {name}, since this "
                        "file is read and not run."
                    ) from None
    return settings


def read(notebook: RawNotebook, path: Path, config: Path) -> tuple[Source, tuple[Written, ...]]:
    """The notebook at `path`, and its manually graded questions."""
    reader = _Reader(DEFAULTS | read_settings(config))
    for cell in notebook.cells:
        reader.add(cell)
    source = Source(
        tool="nbgrader",
        file=path.name,
        cells=tuple(reader.cells),
        tests=tuple(reader.tests),
        metadata=notebook.metadata,
        remarks=tuple(reader.remarks),
    )
    return source, tuple(reader.written)


def _flags(cell: RawCell) -> dict[str, Any]:
    flags = cell.metadata.get("nbgrader")
    return flags if isinstance(flags, dict) else {}


class _Reader:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.cells: list[SourceCell] = []
        self.tests: list[Test] = []
        self.written: list[Written] = []
        self.remarks: list[str] = []
        self._settings = settings
        self._ids: dict[str, int] = {}

    def add(self, cell: RawCell) -> None:
        flags, is_code = _flags(cell), cell.cell_type == "code"
        scheme = self._split(cell, cell.text, "ClearMarkScheme.{}_mark_scheme_delimeter")
        hidden = self._split(cell, scheme.without, "ClearHiddenTests.{}_test_delimeter")
        marker = "ClearSolutions.{}_solution_delimeter"
        solution = self._split(cell, hidden.without, marker, self._stub(cell))
        is_blank = is_code and not solution.found and self._stub(cell).split("\n")[-1] in cell.text
        if is_blank and "checksum" in flags and not flags.get("grade"):
            refuse(cell, "this is the students' version. Give the notebook with the solutions")
        is_answer = flags.get("solution") or solution.found
        text = self._stub(cell) if is_answer and not solution.found else solution.without
        if slip := _MISSPELT.search(text):
            refuse(cell, f"'{slip[0].strip()}' is not a marker, so students would see what follows")
        if solution.found and not flags.get("solution"):
            self._remark(
                cell, "it is not marked as an answer. Its solution is removed all the same"
            )
        graded = flags.get("grade") or flags.get("task")
        name = self._name(cell, required=bool(graded))
        points = points_of(cell, flags.get("points")) if graded else 0.0
        role: Role = "answer" if is_answer else "locked" if flags.get("locked") else "given"
        fields: dict[str, Any] = {}
        if is_code and not is_answer and not flags.get("task") and (graded or hidden.found):
            if not graded:
                self._remark(cell, "it is not marked as a test, so its hidden tests are worth 0")
            role, name = "test", name or f"cell-{cell.number}"
            self.tests.append(_test(cell, name, points, text, hidden))
            fields["tests"] = (name,)
        elif graded:
            role = "answer" if is_answer else "task"
            answer = as_markdown(cell.cell_type, solution.whole) if is_answer else ""
            prompt = [text] if role == "task" else self._prompt()
            taken = [question.id for question in self.written]
            question = written_question(name, points, prompt, answer, scheme.inside, taken)
            self.written.append(question)
            fields["written"] = question.id
        if hidden.found and role != "test":
            self._remark(
                cell, "hidden tests run only in a test cell. These are removed, and not run"
            )
        metadata: dict[str, Any] = {"nbgrader": flags} if flags else {}
        if name:
            metadata |= {"deletable": False, "editable": role == "answer"}
        self.cells.append(
            released(
                cell, text, solution.whole, role=role, grade_id=name, metadata=metadata, **fields
            )
        )

    def _stub(self, cell: RawCell) -> str:
        if cell.cell_type != "code":
            return str(self._settings["ClearSolutions.text_stub"])
        stub = self._settings["ClearSolutions.code_stub"]
        usual = DEFAULTS["ClearSolutions.code_stub"]["python"]
        return str(stub.get("python", usual) if isinstance(stub, dict) else stub)

    def _split(self, cell: RawCell, text: str, setting: str, stub: str | None = None) -> _Split:
        begin, end = (str(self._settings[setting.format(side)]) for side in ("begin", "end"))
        without: list[str] = []
        whole: list[str] = []
        inside: list[str] = []
        is_open = found = False
        for line in text.split("\n"):
            if begin in line:
                if is_open:
                    refuse(cell, f"there is a second {begin} before {end}")
                is_open = found = True
                indent = line[: len(line) - len(line.lstrip())]
                without += [] if stub is None else [indent + each for each in stub.split("\n")]
            elif end in line:
                if not is_open and stub is None:
                    refuse(cell, f"{end} has no {begin}, so students would see what is above it")
                if not is_open:
                    self._remark(cell, f"{end} has no {begin}, so students get what is above it")
                is_open = False
            else:
                whole.append(line)
                (inside if is_open else without).append(line)
        if is_open:
            refuse(cell, f"{begin} has no {end}")
        return _Split("\n".join(without), "\n".join(whole), "\n".join(inside), found)

    def _name(self, cell: RawCell, *, required: bool) -> str:
        flags = _flags(cell)
        marked = required or flags.get("solution") or flags.get("locked")
        name = str(flags.get("grade_id") or "") if marked else ""
        if required and not name:
            refuse(cell, "a graded cell needs a grade_id")
        if name and self._ids.setdefault(name, cell.number) != cell.number:
            refuse(cell, f"cell {self._ids[name]} has the grade_id '{name}' too")
        return name

    def _prompt(self) -> list[str]:
        """The nearest text above, which is where a question is put."""
        above = (c for c in reversed(self.cells) if c.kind == "markdown" and c.role != "answer")
        return [cell.text for cell in above][:1]

    def _remark(self, cell: RawCell, text: str) -> None:
        self.remarks.append(f"cell {cell.number}: {text}.")


def _test(cell: RawCell, name: str, points: float, visible: str, hidden: _Split) -> Test:
    cases = [Case(code=hidden.whole, points=points, cell=cell.number, hidden=hidden.found)]
    if hidden.found and re.search(r"(?m)^\s*([^\s#]|#.*AUTOTEST)", visible):
        cases.insert(0, Case(code=visible, points=0.0, cell=cell.number, preview=True))
    return Test(name=name, style="cell", cases=tuple(cases))
