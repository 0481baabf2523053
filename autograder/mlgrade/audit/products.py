"""Tries what `build` makes, in the real sandbox: the solution, the stub and the kit."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from mlgrade.audit.record import Finding, failure
from mlgrade.files import write_atomic
from mlgrade.grading.grade import grade
from mlgrade.model.report import QuestionResult, Report
from mlgrade.runners.authored import recording
from mlgrade.runners.authored.key import Key
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import gather


def hand_in(key: Key, files: Mapping[str, str], sandbox: Sandbox) -> Report:
    return grade(key, gather({name: text.encode() for name, text in files.items()}), sandbox)


def solution_losses(report: Report) -> Iterator[Finding]:
    for result in report.questions:
        if result.status != "passed" or result.score < result.max_score:
            message = f"Handed in as a student's work, the solution earns {earned(result)}."
            said = next((check.message for check in result.checks if check.message), "")
            yield failure("solution_loses", result.name, message, said)


def stub_gains(report: Report) -> Iterator[Finding]:
    for result in report.questions:
        if result.score > 0:
            yield failure("stub_scores", result.name, f"The stub earns {earned(result)}.")


def earned(result: QuestionResult) -> str:
    return f"{result.score:g} of {result.max_score:g} points"


def kit_disagreements(
    kit: Mapping[str, bytes],
    graded: Mapping[str, tuple[Mapping[str, str], Report]],
    sandbox: Sandbox,
) -> Iterator[Finding]:
    """`graded` holds some files and the server's report on them, under a name for the message."""
    with tempfile.TemporaryDirectory(prefix="mlgrade-") as folder:
        for path, data in kit.items():
            write_atomic(Path(folder, path), data)
        checker = min(Path(folder).rglob(recording.FILE), key=lambda path: len(path.parts)).parent
        try:
            key = recording.kit_key(checker, checker.parent)
        except Exception as error:
            message = "The kit cannot load public.py, which may import only what students have."
            yield failure("kit_disagrees", "", message, f"{type(error).__name__}: {error}")
            return
        for who, (files, server) in graded.items():
            report = hand_in(key, files, sandbox)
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
