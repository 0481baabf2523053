"""The order in which a submitted notebook's cells and the instructor's tests run."""

import ast

from msgspec import Struct

from mlgrade.model.notebook import Source
from mlgrade.runners.notebook.compiling import read_cell
from mlgrade.submission.cells import CHECK, HandedNotebook, same_text
from mlgrade.submission.salvage import Broken
from mlgrade.submission.statement import Statement


class CellStep(Struct, frozen=True):
    """One of the student's code cells."""

    name: str  # "hw.ipynb, cell 4"
    text: str
    statements: list[Statement]
    broken: list[Broken]


class TestStep(Struct, frozen=True):
    """The place of one test."""

    name: str
    guessed: bool = False  # the cell that marked its place is gone
    # The names that an answer cell above it has yet to set, each with that cell's number.
    unwritten: dict[str, int] = {}


class Schedule(Struct, frozen=True):
    """A submission's steps, and what its student should know about them."""

    steps: tuple[CellStep | TestStep, ...]
    notes: tuple[str, ...] = ()


def schedule(source: Source, notebook: HandedNotebook) -> Schedule:
    """A test runs where the student has its cell; without one, before the next cell of ours."""
    after: dict[int, list[tuple[str, bool]]] = {}
    notes, last = [], -1
    checks = {
        name: place
        for place, cell in enumerate(notebook.cells)
        for name in CHECK.findall(cell.text)
        if cell.kind == "code" and source.tool == "otter"
    }
    for index, ours in enumerate(source.cells):
        last = notebook.places.get(index, last)
        later = (place for i, place in notebook.places.items() if i > index and place > last)
        for name in ours.tests:
            place = checks.get(name, notebook.places.get(index))
            if guessed := place is None:
                place = min(later, default=len(notebook.cells)) - 1
                notes.append(f"The cell of {name} is missing, so it ran after cell {place + 1}.")
            after.setdefault(place, []).append((name, guessed))
    steps: list[CellStep | TestStep] = [TestStep(*each) for each in after.get(-1, ())]
    indices = {place: index for index, place in notebook.places.items()}
    unwritten: dict[str, int] = {}
    for place, cell in enumerate(notebook.cells):
        own = source.cells[indices[place]] if place in indices else None
        text, kind = cell.text, own.kind if own and own.grade_id else cell.kind
        same = own is not None and same_text(own.text, text)
        if own and source.tool == "nbgrader" and own.role in ("locked", "test") and kind == "code":
            text = own.text if own.role == "locked" else ""
            if not same and "AUTOTEST" not in own.text:
                notes.append(
                    f"Cell {cell.number} differs from the course's, which ran in its place."
                )
        if kind == "code" and text.strip() and not cell.ignored:
            name = f"{notebook.path}, cell {cell.number}"
            statements, broken = read_cell(name, text)
            steps.append(CellStep(name, text, [s for s in statements if not _is_setup(s)], broken))
            bound = {name for each in statements for name in each.binds if not each.imports}
            bound.update(name for each in broken for name in (*each.defines, *each.assigns))
            if own and own.role == "answer" and same and own.text != own.solved:
                bound.update(
                    name
                    for each in read_cell("", own.solved)[0]
                    for name in each.binds
                    if not each.imports
                )
                unwritten = unwritten | dict.fromkeys(bound, cell.number)
            else:
                unwritten = {name: at for name, at in unwritten.items() if name not in bound}
        steps += [TestStep(*each, unwritten) for each in after.get(place, ())]
    return Schedule(tuple(steps), tuple(notes))


def _is_setup(statement: Statement) -> bool:
    """Whether it installs the kit."""
    return isinstance(statement.node, ast.Expr) and "_set_up_kit" in statement.mentions
