"""Reads an otter master notebook."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from mlgrade.assignment.config import Written
from mlgrade.assignment.notebook import otter_text
from mlgrade.assignment.notebook.cells import (
    RawCell,
    RawNotebook,
    as_markdown,
    points_of,
    refuse,
    released,
    written_question,
)
from mlgrade.assignment.notebook.otter_tests import read_test, read_yaml
from mlgrade.model.notebook import Seed, Source, SourceCell, Style, Test
from mlgrade.text import decode

RESPONSE = "_Type your answer here, replacing this text._"
_BOUNDARY = re.compile(r"\s*#\s*(begin|end)\s+(question|prompt|solution|tests)\b", re.IGNORECASE)
_QUESTION = re.compile(r"\s*#\s*begin\s+question", re.IGNORECASE)
_CONFIG = re.compile(r"\s*#\s*assignment\s+config", re.IGNORECASE)
_IGNORED = re.compile(r"##\s*ignore\s*##|#\s*ignore", re.IGNORECASE)
_FENCE = re.compile(r"^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$", re.DOTALL | re.MULTILINE)
_OLD_FORMAT = re.compile(r"```\s*\nBEGIN QUESTION")
_QUESTION_KEYS = ("name", "manual", "points", "check_cell", "all_or_nothing")
_USED = (
    *("name", "config_file", "requirements", "files", "autograder_files", "student_files"),
    *("seed", "seed.variable", "seed.autograder_value", "seed.student_value"),
    *("tests", "tests.ok_format", "tests.files", "generate", "generate.seed"),
    *("generate.seed_variable", "show_question_points", "strip_solutions_from_all_cells"),
    *("init_cell", "run_tests"),
)


def is_otter(notebook: RawNotebook) -> bool:
    """Whether some cell begins a question, in today's format or the one before it."""
    return any(
        _OLD_FORMAT.search(cell.text) or (cell.cell_type == "raw" and _QUESTION.match(cell.text))
        for cell in _cells(notebook)
    )


def read_settings(notebook: RawNotebook, path: Path) -> dict[str, tuple[Any, RawCell]]:
    """Each assignment setting, by a name such as "seed.variable", with the cell that has it."""
    settings = {}
    for cell in filter(_is_config, _cells(notebook)):
        own = read_yaml(cell, cell.text)
        if name := own.get("config_file"):
            try:
                own = read_yaml(cell, decode((path.parent / str(name)).read_bytes())) | own
            except OSError as error:
                refuse(cell, f"its config_file {name} cannot be read: {error.strerror}")
        for key, value in own.items():
            settings[str(key)] = value, cell
            if isinstance(value, dict):
                settings |= {f"{key}.{inner}": (each, cell) for inner, each in value.items()}
    return settings


def read(notebook: RawNotebook, path: Path) -> tuple[Source, tuple[Written, ...]]:
    """The notebook at `path`, and its manual questions."""
    found = read_settings(notebook, path)
    settings = {key: value for key, (value, _) in found.items()}
    reader = _Reader(settings)
    for key, (value, cell) in found.items():
        if value and key not in _USED and key.rpartition(".")[0] in ("", *_USED):
            reader.remark(cell, f"the setting '{key}' is not used")
    for cell in _cells(notebook):
        reader.add(cell)
    reader.finish()
    seed = None
    for value, variable in (
        ("generate.seed", "generate.seed_variable"),
        ("seed.autograder_value", "seed.variable"),
    ):
        if settings.get(value) is not None:
            if type(settings[value]) is not int:
                refuse(found[value][1], f"{value} must be a whole number")
            seed = Seed(settings[value], settings.get(variable))
    source = Source(
        tool="otter",
        file=path.name,
        cells=tuple(reader.cells),
        tests=tuple(reader.tests),
        seed=seed,
        metadata=notebook.metadata,
        files=_names(settings.get("files")),
        grader_files=_names(settings.get("autograder_files")),
        remarks=tuple(reader.remarks),
    )
    return source, tuple(reader.written)


def _names(value: object) -> tuple[str, ...]:
    return tuple(map(str, value if isinstance(value, list) else filter(None, [value])))


def _is_only_boundary(rest: str, block: str) -> bool:
    """Whether a cell that starts like a boundary is one, and not a heading or a comment."""
    has_name = block.lower() == "question" and re.search(r"(?m)^name:", rest)
    return bool(has_name) or not rest.strip()


def _is_config(cell: RawCell) -> bool:
    return cell.cell_type == "raw" and bool(_CONFIG.match(cell.text))


def _cells(notebook: RawNotebook) -> Iterator[RawCell]:
    """The cells that count, with each block that is fenced as `otter` made a raw cell."""
    for cell in notebook.cells:
        if _IGNORED.match(cell.text):
            continue
        if cell.cell_type != "markdown" or not (pieces := _FENCE.split(cell.text))[1:]:
            yield cell
            continue
        for index, piece in enumerate(pieces):
            if piece.strip():
                kind = "raw" if index % 2 else "markdown"
                yield replace(cell, cell_type=kind, source=piece.strip("\n"), id="")


class _Question:
    def __init__(self, cell: RawCell, start: int) -> None:
        self.cell, self.start = cell, start  # `start` is its first place among the students' cells
        self.settings = read_yaml(cell, cell.text)
        if self.settings.get("name") is None:
            refuse(cell, "the question has no name")
        self.name = str(self.settings["name"])
        self.tests: list[RawCell] = []
        self.answer: list[str] = []
        self.has_prompt = False


class _Reader:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.cells: list[SourceCell] = []
        self.tests: list[Test] = []
        self.written: list[Written] = []
        self.remarks: list[str] = []
        self._settings = settings
        self._question: _Question | None = None
        self._block = ""  # the one that is open within the question
        self._names: set[str] = set()

    def remark(self, cell: RawCell, text: str) -> None:
        self.remarks.append(f"cell {cell.number}: {text}.")

    def add(self, cell: RawCell) -> None:
        boundary = _BOUNDARY.match(cell.text)
        if _OLD_FORMAT.search(cell.text):
            refuse(cell, "this is the format of otter 3. Convert it to that of otter 4 first")
        if boundary and cell.cell_type == "raw":
            self._cross(cell, boundary[1].lower() == "begin", boundary[2].lower())
        elif boundary and _is_only_boundary(cell.text[boundary.end() :], boundary[2]):
            refuse(cell, f"'{boundary[0].strip()}' must be in a raw cell")
        elif self._question and self._block == "tests":
            self._question.tests += [cell] if cell.text.strip() else []
        elif not _is_config(cell):
            self._keep(cell)

    def finish(self) -> None:
        if self._question:
            refuse(self._question.cell, "the question has no END QUESTION")

    def _cross(self, cell: RawCell, begins: bool, block: str) -> None:
        question, said = self._question, f"{'BEGIN' if begins else 'END'} {block.upper()}"
        if self._block and (begins or block != self._block):
            refuse(cell, f"{said} comes before END {self._block.upper()}")
        if begins and block == "question":
            if question:
                refuse(cell, f"{said} comes before the END QUESTION of {question.name}")
            self._question = _Question(cell, len(self.cells))
        elif not question or not (begins or self._block or block == "question"):
            refuse(cell, f"{said} has no BEGIN {block.upper() if question else 'QUESTION'}")
        elif block == "question":
            self._close(question)
            self._question = None
        else:
            self._block = block if begins else ""
            question.has_prompt |= block == "prompt"

    def _keep(self, cell: RawCell) -> None:
        question, solved = self._question, otter_text.without_ignored(cell)
        text, is_code = solved, cell.cell_type == "code"
        is_answer = bool(self._block)
        if is_code and (self._block == "solution" or otter_text.has_solution(solved)):
            (text, remarks), is_answer = otter_text.without_solution(cell, solved), True
            for remark in remarks:
                self.remark(cell, remark)
            everywhere = self._settings.get("strip_solutions_from_all_cells")
            if self._block != "solution" and not everywhere:
                self.remark(cell, "its solution is outside a solution block, and is removed too")
            if text == solved and re.search(r"(?m)^\s*[^\s#]", text):
                self.remark(cell, "nothing in it is marked as a solution, so students get it whole")
        if is_code:
            otter_text.check_markers(cell, text)
        if question and self._block == "solution":
            question.answer.append(as_markdown(cell.cell_type, solved))
            if not is_code and "otter_include" not in cell.metadata.get("tags", ()):
                if question.has_prompt or not question.settings.get("manual"):
                    return
                text, question.has_prompt = RESPONSE, True
                cell = RawCell("markdown", number=cell.number)
        if is_code and (variable := self._settings.get("seed.variable")):
            text = otter_text.with_seed(text, variable, self._settings.get("seed.student_value"))
        self.cells.append(released(cell, text, solved, role="answer" if is_answer else "given"))

    def _close(self, question: _Question) -> None:
        settings, name = question.settings, question.name
        if name in self._names:
            refuse(question.cell, f"an earlier question is named '{name}' too")
        self._names.add(name)
        for key in settings.keys() - _QUESTION_KEYS:
            self.remark(question.cell, f"the setting '{key}' is not used")
        points = self._add_written(question) if settings.get("manual") else 0.0
        if question.tests:
            points += self._add_test(question)
            if settings.get("manual"):
                self.remark(question.cell, f"{name} is manual and has tests. Both give points")
        elif not settings.get("manual"):
            self.remark(
                question.cell, f"{name} has no tests and is not manual, so it is not graded"
            )
        own = range(question.start, len(self.cells))
        texts = [
            i for i in own if (self.cells[i].kind, self.cells[i].role) == ("markdown", "given")
        ]
        if texts and self._settings.get("show_question_points"):
            text = f"{self.cells[texts[-1]].text}\n\n_Points:_ {points:g}"
            self.cells[texts[-1]] = replace(self.cells[texts[-1]], text=text, solved=text)

    def _add_written(self, question: _Question) -> float:
        own = self.cells[question.start :]
        if not any(cell.role == "answer" for cell in own):
            blank = RawCell("markdown", number=question.cell.number)
            own.append(released(blank, RESPONSE, role="answer"))
        written = written_question(
            question.name,
            points_of(question.cell, question.settings.get("points") or 0),
            (cell.text for cell in own if (cell.kind, cell.role) == ("markdown", "given")),
            "\n\n".join(question.answer),
            "",
            [each.id for each in self.written],
        )
        self.written.append(written)
        self.cells[question.start :] = [
            replace(cell, written=written.id) if cell.role == "answer" else cell for cell in own
        ]
        return written.points

    def _add_test(self, question: _Question) -> float:
        style: Style = "output" if self._settings.get("tests.ok_format", True) else "function"
        test = read_test(question.cell, question.settings, question.tests, style, self.remarks)
        self.tests.append(test)
        shown = question.has_prompt or not all(case.hidden for case in test.cases)
        if (shown and question.settings.get("check_cell", True)) or not self.cells:
            check = RawCell("code", number=question.tests[0].number)
            locked = {"deletable": False, "editable": False}
            text = f'grader.check("{test.name}")'
            self.cells.append(released(check, text, role="test", metadata=locked))
        self.cells[-1] = replace(self.cells[-1], tests=(*self.cells[-1].tests, test.name))
        return sum(case.points for case in test.cases)
