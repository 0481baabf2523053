"""Tries what `build` makes, in the real sandbox: the solution, the stub and the kit."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from mlgrade.audit.record import Finding, failure
from mlgrade.build.kit import kit_files
from mlgrade.build.sources import artifact_files, solution_files, stub_files
from mlgrade.files import write_atomic
from mlgrade.grading.grade import grade
from mlgrade.grading.runner import Opened
from mlgrade.model.report import QuestionResult, Report
from mlgrade.runners.authored import recording
from mlgrade.runners.authored.runner import open_checker
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import gather
from mlgrade.text import decode


class Built(Struct, frozen=True):
    """The kit, the stub and the solution, with the reports on the last two."""

    kit: dict[str, bytes]
    stub: dict[str, str]
    solution: dict[str, str]
    artifacts: dict[str, bytes]  # the solution's
    empty: Report
    full: Report
    seconds: float  # that the solution took


def build_and_grade(opened: Opened, sandbox: Sandbox) -> Built:
    """Make what students get, and hand in the stub and the solution."""
    stub, kit, solution = stub_files(opened), kit_files(opened), solution_files(opened.assignment)
    empty = hand_in(opened, stub, sandbox)
    start = time.monotonic()
    full = hand_in(opened, solution, sandbox, artifacts := artifact_files(opened.assignment))
    return Built(kit, stub, solution, artifacts, empty, full, time.monotonic() - start)


def hand_in(
    opened: Opened,
    files: Mapping[str, str],
    sandbox: Sandbox,
    beside: Mapping[str, bytes] | None = None,
) -> Report:
    """The report on these texts, handed in on top of the files `beside`."""
    contents = {**(beside or {}), **{name: text.encode() for name, text in files.items()}}
    return grade(opened, gather(contents, opened.assignment.config.limits.artifact_bytes), sandbox)


def solution_losses(report: Report) -> Iterator[Finding]:
    for result in report.questions:
        if result.status != "passed" or result.score < result.max_score:
            message = f"Handed in as a student's work, the solution earns {earned(result)}."
            said = next((check.message for check in result.checks if check.message), "")
            yield failure("solution_loses", result.name, message, said)


def missing_figures(opened: Opened, report: Report) -> Iterator[Finding]:
    """Each function that is asked to draw, and of which the solution leaves no figure."""
    drawn = {figure.source for figure in report.figures}
    for question in opened.assignment.questions:
        if question.drawn_for is not None and question.name not in drawn:
            message = "Handed in as a student's work, the solution leaves no figure to mark."
            yield failure("solution_loses", question.name, message, "\n".join(report.notes))


def stub_gains(report: Report) -> Iterator[Finding]:
    for result in report.questions:
        if result.score > 0:
            advice = "In a file with markers, whatever is not between them ships as written."
            message = f"The stub earns {earned(result)}."
            yield failure("stub_scores", result.name, message, advice * (result.status == "passed"))


def earned(result: QuestionResult) -> str:
    return f"{result.score:g} of {result.max_score:g} points"


def kit_disagreements(built: Built, sandbox: Sandbox) -> Iterator[Finding]:
    """Public checks on which the kit and the server differ, for the solution or the stub."""
    graded = {"the solution": (built.solution, built.full), "the stub": (built.stub, built.empty)}
    with tempfile.TemporaryDirectory(prefix="mlgrade-") as folder:
        for path, data in built.kit.items():
            write_atomic(Path(folder, path), data)
        checker = min(Path(folder).rglob(recording.FILE), key=lambda path: len(path.parts)).parent
        try:
            opened = open_checker(checker, checker.parent)
        except Exception as error:
            message = "The kit cannot load public.py, which may import only what students have."
            yield failure("kit_disagrees", "", message, f"{type(error).__name__}: {error}")
            return
        for who, (files, server) in graded.items():
            beside = built.kit | (built.artifacts if files is built.solution else {})
            report = hand_in(opened, files, sandbox, beside)
            theirs = {(q.name, c.title): c for q in report.questions for c in q.checks}
            for question in server.questions:
                for check in (check for check in question.checks if check.in_kit):
                    other = theirs.get((question.name, check.title))
                    if not other or (other.status, other.score) != (check.status, check.score):
                        message = (
                            f"The kit and the server judge {who} differently in '{check.title}'."
                        )
                        detail = (other and other.message) or check.message
                        yield failure("kit_disagrees", question.name, message, detail)
                        break


def kit_failures(built: Built) -> Iterator[Finding]:
    """Run `python check.py` on the solution, in the unzipped kit, as a student would."""
    solution = {path: text.encode() for path, text in built.solution.items()}
    with tempfile.TemporaryDirectory(prefix="mlgrade-") as folder:
        for path, data in (built.kit | solution | built.artifacts).items():
            write_atomic(Path(folder, path), data)
        command = [sys.executable, "-X", "utf8", "check.py"]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if done.returncode:
        said = decode(done.stderr or done.stdout).strip()[-2000:]
        yield failure(
            "kit_disagrees", "", "In the kit, the solution fails `python check.py`.", said
        )
