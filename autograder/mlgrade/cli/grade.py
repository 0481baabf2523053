"""`mlgrade list` and `mlgrade grade`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from mlgrade.cli.common import AssignmentName, vet, warn, warn_if_unconfined


def list_assignments(
    names: Annotated[list[str] | None, typer.Argument(metavar="[ASSIGNMENT]...")] = None,
) -> None:
    """Show the assignments, their questions and their points."""
    from mlgrade.model.report import total
    from mlgrade.runners.open_assignment import open_each

    for opened in open_each(names, warn):
        assignment, questions = opened.assignment, opened.outline.points
        rows = [*questions.items(), *((f"{w.id} (written)", w.points) for w in assignment.written)]
        print(f"{assignment.name}: {assignment.config.title}, {total(questions.values()):g} points")
        for question, points in rows:
            print(f"  {question:<44}{points:>5g}")
        print()


def grade(
    assignment: AssignmentName,
    submission: Annotated[Path, typer.Argument(help="A .py, a .ipynb, a folder or a zip.")],
    json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    question: Annotated[
        list[str] | None, typer.Option(help="Grade only this question. May be repeated.")
    ] = None,
    brief: Annotated[bool, typer.Option("--brief", help="Leave out inputs and outputs.")] = False,
    lines: Annotated[
        bool,
        typer.Option("--lines/--no-lines", help="Search failed questions for the faulty line."),
    ] = True,
    as_student: Annotated[
        bool, typer.Option("--as-student", help="Show only what the assignment's `hints` allows.")
    ] = False,
) -> None:
    """Grade one submission with every check."""
    from mlgrade.sandbox.processes import Sandbox

    with Sandbox() as sandbox:
        from mlgrade.grading.grade import grade
        from mlgrade.grading.hints import with_hints
        from mlgrade.model.report import to_json
        from mlgrade.report import terminal
        from mlgrade.runners.open_assignment import open_assignment
        from mlgrade.submission import read_files

        with open_assignment(assignment) as opened:
            files = read_files(submission, opened.assignment.config.limits.artifact_bytes)
            vet(opened, assignment, sandbox)
            report = grade(opened, files, sandbox, only=question, lines=lines)
    report = with_hints(report, opened.assignment.config.hints if as_student else "line")
    warn_if_unconfined(report.confinement)
    if any(result.status == "error" for result in report.questions):
        warn("some checks are broken, so this score is not final. Run `mlgrade audit`.")
    if json:
        sys.stdout.buffer.write(to_json(report))
    else:
        colour = sys.stdout.isatty() and "NO_COLOR" not in os.environ
        print(terminal.render(report, colour=colour, detail=not brief), end="")
