"""A student's feedback as text, in the form of a file that they handed in.

Canvas shows a returned file under the name of one of the student's own, so a web page would reach
them as 'losses.py'.
"""

import json
import re
import textwrap

from msgspec.structs import replace

from mlgrade.classroom.gradebook import Grade
from mlgrade.classroom.remarks import Remarks
from mlgrade.model.report import Report
from mlgrade.report.terminal import points, render


def letter(grade: Grade, report: Report, remarks: Remarks) -> str:
    """Markdown that also reads well as plain text. `report` is the part that is for the student."""
    total = "Total so far" if grade.pending else "Total"
    parts = [
        f"# {report.title}: feedback for {grade.name or grade.student}",
        f"**{total}: {points(grade.total or 0)} / {points(grade.max_total)}**",
    ]
    if "needs review" in grade.pending:
        parts.append("Staff have yet to look at this submission, so the total may change.")
    if grade.override is not None:
        parts.append("Staff set your total by hand, in place of the points below.")
    elif grade.penalty.fraction:
        parts.append(grade.penalty.explanation)
    parts.append(grade.comment)

    titles = {answer.id: answer.title for answer in report.written}
    for mark in grade.written:
        score = "unmarked" if mark.score is None else points(mark.score)
        applied = remarks.applied.get(mark.id, ())
        parts += [
            f"## {titles.get(mark.id, mark.id)}: {score} / {points(mark.max_score)}",
            "\n".join(f"- ({round(given, 2):+g}) {text}" for text, given in applied),
            remarks.comments.get(mark.id, ""),
        ]
    code = render(replace(report, written=())).partition("\n\n")[2]
    parts += ["## Code, before any late penalty", textwrap.indent(code.rstrip(), "    ")]
    for comment in remarks.lines:
        parts += [f"{comment.place}:", f"    {comment.code.strip()}", comment.text]
    return "\n\n".join(filter(None, parts)) + "\n"


def as_script(text: str) -> str:
    """The letter as a Python file that holds only comments."""
    return "".join(f"# {re.sub('^#+ ', '', line)}".rstrip() + "\n" for line in text.splitlines())


def as_notebook(text: str) -> str:
    """The letter as a notebook with one Markdown cell."""
    cell = {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(keepends=True)}
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}
    return json.dumps(notebook, indent=1)
