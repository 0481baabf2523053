"""`mlgrade replay`."""

import os
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mlgrade.cli.classroom import Pattern
from mlgrade.cli.common import AssignmentName, warn, warn_if_unconfined
from mlgrade.errors import StaffError

if TYPE_CHECKING:
    from mlgrade.assignment.model import Assignment
    from mlgrade.classroom.replay import Finding
    from mlgrade.submission import Files


def replay(
    assignment: AssignmentName,
    submission: Annotated[
        Path, typer.Argument(help="One submission; with --student, the class's download.")
    ],
    student: Annotated[str | None, typer.Option(help="Whose work to take from it.")] = None,
    pattern: Pattern = None,
    question: Annotated[
        list[str] | None, typer.Option(help="Only this question. May be repeated.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the failing cases.")
    ] = None,
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run these saved cases again.")
    ] = None,
) -> None:
    """Show failing cases in full, hidden ones too; save them, or run saved ones again."""
    from mlgrade.sandbox.processes import Sandbox

    if save and cases:
        raise StaffError("Give --save to record cases or --cases to run them, but not both.")
    with Sandbox() as sandbox:
        from mlgrade.classroom import replay
        from mlgrade.runners.open_assignment import open_assignment

        saved = replay.load(cases) if cases else None
        if save and os.path.lexists(save):
            raise StaffError(f"{save} exists. Name a new file, or run it again with --cases.")
        with open_assignment(assignment) as opened:
            files = _files(opened.assignment, submission, student, pattern)
            warn_if_unconfined(sandbox.layers)
            for doubt in replay.doubts(opened, files)[:3]:
                warn(doubt)
            if saved:
                chosen = [old for old in saved.cases if not question or old.question in question]
                if not chosen:
                    raise StaffError(f"{cases} holds no such case.")
                for old in chosen:
                    new = replay.replay(opened, files, sandbox, saved, old)
                    since = " now" if new.passed else ", but not as it did when saved"
                    same = (new.passed, new.detail) == (old.passed, old.detail)
                    _show(new, ", exactly as when saved" if same else since)
                return
            found = replay.failures(opened, files, sandbox, question)
            if found and save:
                replay.save(save, opened, found)  # first, as `| head` ends the program
            for finding in found:
                _show(finding)
            if not found:
                print("Every check passes, so there is no case to show or save.")
            elif save:
                print(f"Saved to {save}.")
    if found:
        warn("this may show hidden inputs and their answers. Keep it from students.")


def _files(
    assignment: "Assignment", path: Path, student: str | None, pattern: str | None
) -> "Files":
    from mlgrade.classroom.download import read_handin, read_source
    from mlgrade.classroom.run import named
    from mlgrade.submission import read_files

    largest = assignment.config.limits.artifact_bytes
    if student is None:
        whole_class = False
        with suppress(StaffError):  # a single file is no download
            download = read_source(path, assignment.name, assignment.config.files, pattern=pattern)
            # One student's own work may well look like a folder or a file for each student.
            whole_class = download.layout not in ("folders", "files") and len(download.handins) > 1
        if whole_class:
            raise StaffError(f"{path} is a class's download. Say whose work with --student.")
        return read_files(path, largest)
    download = read_source(path, assignment.name, assignment.config.files, pattern=pattern)
    return read_handin(named(download.handins, [student])[0], largest)


def _show(finding: "Finding", remark: str = "") -> None:
    print(f"{finding.question}: {finding.check}")
    print(f"  {'Passes' if finding.passed else 'Fails'}{remark}.")
    print(textwrap.indent("\n".join(finding.detail), "    "), end="\n\n")
