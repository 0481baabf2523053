"""The handout as a notebook: the student's, and the frame of nbgrader's."""

import ast
import hashlib
import re
from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from mlgrade.assignment.model import Assignment
from mlgrade.build.filling import fill
from mlgrade.build.handout import Part, experiments
from mlgrade.build.pieces import Piece
from mlgrade.build.sources import Stub, stubs
from mlgrade.build.statements import binds
from mlgrade.grading.packages import module_of
from mlgrade.grading.runner import Opened

Cell = dict[str, Any]
ANSWER = "YOUR ANSWER HERE"
_MODULES = (
    "Each cell that starts with `%%module` is one file of this assignment, and only those cells "
    "are graded. Run one again after each change. Other cells can import from it."
)


def why_no_notebook(assignment: Assignment) -> str | None:
    if assignment.notebook:
        return "the kit has the students' version of your own"
    if assignment.outline.tests_are_questions:
        return "a suite's tests do not belong to single functions, as cells do"
    return None


def requirements(assignment: Assignment) -> dict[str, str]:
    """The lines of requirements.txt, each with the module that shows it to be installed."""
    lines = {"numpy>=1.26": "numpy", "msgspec>=0.19": "msgspec", "beautifulsoup4>=4.13": "bs4"}
    if assignment.draws or experiments(assignment):
        lines["matplotlib>=3.8"] = "matplotlib"
    return lines | {line: module_of(line) for line in assignment.config.requirements}


def cell(kind: str, source: str, **metadata: Any) -> Cell:
    extra: Cell = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return {"cell_type": kind, "metadata": metadata, "source": source.rstrip(), **extra}


def _prose(text: str) -> Cell:
    # The mark tells the grader where a written answer ends.
    return cell("markdown", f"<!-- handout -->\n\n{text}")


def student_notebook(opened: Opened, parts: list[Part]) -> bytes:
    def places(part: Part) -> list[Cell]:
        answer = cell("markdown", f"### Answer: {part.name}\n\n{ANSWER}")
        return [answer] if part.kind == "written" else []

    return notebook(opened, parts, lambda _, piece: cell("code", piece.stub), places)


class _Code:
    """Hands out the cells of code, each with the first problem that needs it."""

    def __init__(self, files: dict[str, Stub]) -> None:
        self._left = [(file, piece) for file in files for piece in _pieces(file, files)]
        # A scaffold's own statements may rest on any of those above them.
        self._in_order = len(files) == 1 and any(stub.scaffold for stub in files.values())

    def leading(self) -> list[tuple[str, Piece]]:
        """What comes before the first problem."""
        count = next((n for n, (_, p) in enumerate(self._left) if p.names), len(self._left))
        return self._take(range(count))

    def of(self, name: str) -> list[tuple[str, Piece]]:
        """A problem's cell, unless an earlier problem has brought it."""
        at = [n for n, (_, piece) in enumerate(self._left) if name in piece.names]
        return self._take(range(at[0] + 1) if at and self._in_order else at)

    def _take(self, places: Sequence[int]) -> list[tuple[str, Piece]]:
        taken = [self._left[n] for n in places]
        self._left = [each for n, each in enumerate(self._left) if n not in places]
        return taken

    def rest(self) -> list[tuple[str, Piece]]:
        """All that is left, once the last problem has had its cell."""
        return [] if any(p.names for _, p in self._left) else self._take(range(len(self._left)))


def _pieces(file: str, files: dict[str, Stub]) -> list[Piece]:
    stub = files[file]
    if len(files) > 1:
        magic = f"%%module {file}\n"
        solved = magic + stub.text(solved=True) if stub.scaffold else ""
        return [Piece(magic + stub.text(), tuple(stub.definitions), solved)]
    top = Piece("\n\n".join(filter(None, [stub.docstring, stub.stamp, stub.preamble])))
    own = stub.pieces or [Piece(code, (name,)) for name, code in stub.definitions.items()]
    if stub.scaffold and not own[0].names:  # the stamp needs no cell of its own
        top, own = replace(own[0], stub=f"{top.stub}\n{own[0].stub}"), own[1:]
        top = replace(top, solved=f"{stub.stamp}\n{top.solved}")
    return [top, *own]


def notebook(
    opened: Opened,
    parts: list[Part],
    code_cell: Callable[[str, Piece], Cell],
    places: Callable[[Part], list[Cell]],
) -> bytes:
    """`code_cell` makes one from a piece of a file. `places` gives a problem's further cells, or
    those in which a written question is answered."""
    assignment = opened.assignment
    files = dict(sorted(stubs(opened).items(), key=lambda item: bool(item[1].definitions)))
    work = [*assignment.config.files, f"{assignment.name}.ipynb", "answers.md"]
    packages = "".join(f"        {k!r}: {v!r},\n" for k, v in requirements(assignment).items())
    setup = fill("setup.py", name=assignment.name, work=work, packages=f"{{\n{packages}    }}")
    own = {n for s in files.values() for node in ast.parse(s.text()).body for n in binds(node)}
    prefix = "_checker." if {"check", "experiment"} & own and len(files) == 1 else ""
    if prefix:  # the student's function has the name of one of the kit's
        setup = re.sub(r"(?m)^from _checker import .*", "import _checker", setup)
    if len(files) > 1:
        setup += "from _checker import use_modules\nuse_modules(get_ipython())\n"
    cells, code = [cell("code", setup)], _Code(files)
    if len(files) > 1:
        cells.append(_prose(_MODULES))
    preamble = [code_cell(*each) for each in code.leading()]
    for part in parts:
        if part.kind == "text":
            cells += map(_prose, _sections(part.body))
            continue
        if part.kind == "problem":
            cells, preamble = cells + preamble, []
        facts = f"*{' · '.join(part.facts)}*" * bool(part.facts)
        cells.append(_prose("\n\n".join(filter(None, [f"### {part.heading}", facts, part.body]))))
        if part.kind == "experiment":
            cells.append(cell("code", f'{prefix}experiment("{part.name}")'))
        else:
            cells += (
                [code_cell(*each) for each in code.of(part.name)] if part.kind == "problem" else []
            )
            cells += places(part)
            cells += [cell("code", f'{prefix}check("{part.name}")')] * part.checked
            cells += [code_cell(*each) for each in code.rest()]
    cells += [
        _prose(
            "## Handing in\n\nRestart the kernel, run every cell, and save. The last cell runs all "
            "the public checks; your mark also depends on hidden ones. Hand in this notebook (on "
            "Colab: File, Download, Download .ipynb)."
        ),
        cell("code", f"{prefix}check()"),
    ]
    for number, each in enumerate(cells):
        each["id"] = hashlib.sha256(f"{assignment.name} {number}".encode()).hexdigest()[:12]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
    whole = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    import nbformat  # which can take a second to import

    node = nbformat.from_dict(whole)
    nbformat.validate(node)
    return f"{nbformat.writes(node)}\n".encode()


def _sections(text: str) -> list[str]:
    """A cell for each heading, so that a notebook's outline and folding work."""
    return [text] if "```" in text or "~~~" in text else re.split(r"\n+(?=## )", text)
