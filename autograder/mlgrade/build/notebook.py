"""The handout as a notebook: the student's, and the frame of nbgrader's."""

import hashlib
import re
from collections.abc import Callable
from typing import Any

import nbformat

from mlgrade.assignment.model import Assignment
from mlgrade.build.filling import fill
from mlgrade.build.handout import Part, experiments
from mlgrade.build.sources import code_files, stubs
from mlgrade.grading.packages import module_of
from mlgrade.grading.runner import Opened

Cell = dict[str, Any]
ANSWER = "YOUR ANSWER HERE"


def why_no_notebook(assignment: Assignment) -> str | None:
    if assignment.outline.tests_are_questions:
        return "a gradescope-utils suite's tests do not belong to single functions, as cells do"
    if len(code_files(assignment)) != 1:
        return "a notebook can stand for one Python file only"
    return None


def requirements(assignment: Assignment) -> dict[str, str]:
    """The lines of requirements.txt, each with the module that shows it to be installed."""
    lines = {"numpy>=1.26": "numpy", "msgspec>=0.19": "msgspec", "beautifulsoup4>=4.13": "bs4"}
    if experiments(assignment):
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
        if part.kind == "problem":
            return [cell("code", part.stub)]
        return [cell("markdown", f"### Answer: {part.name}\n\n{ANSWER}")]

    return notebook(opened, parts, places)


def notebook(opened: Opened, parts: list[Part], places: Callable[[Part], list[Cell]]) -> bytes:
    """`places` gives the cells in which a problem or a written question is answered."""
    assignment = opened.assignment
    (stub,) = stubs(opened).values()
    work = [*assignment.config.files, f"{assignment.name}.ipynb", "answers.md"]
    packages = "".join(f"        {k!r}: {v!r},\n" for k, v in requirements(assignment).items())
    setup = fill("setup.py", name=assignment.name, work=work, packages=f"{{\n{packages}    }}")
    prefix = "_checker." if {"check", "experiment"} & stub.definitions.keys() else ""
    if prefix:  # the student's function has the name of one of the kit's
        setup = re.sub(r"(?m)^from _checker import .*", "import _checker", setup)
    cells = [cell("code", setup)]
    top = [stub.docstring, stub.stamp, stub.preamble]
    preamble = [cell("code", "\n\n".join(filter(None, top)))]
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
            cells += places(part)
            cells += [cell("code", f'{prefix}check("{part.name}")')] * part.checked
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
    node = nbformat.from_dict(whole)
    nbformat.validate(node)
    return f"{nbformat.writes(node)}\n".encode()


def _sections(text: str) -> list[str]:
    """A cell for each heading, so that a notebook's outline and folding work."""
    return [text] if "```" in text or "~~~" in text else re.split(r"\n+(?=## )", text)
