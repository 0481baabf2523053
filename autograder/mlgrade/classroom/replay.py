"""Failing cases in full, hidden ones too: found, saved, and run again later. For staff only."""

from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from mlgrade.errors import StaffError
from mlgrade.files import write_atomic
from mlgrade.grading.feedback import printable
from mlgrade.grading.grade import grade_selection, select, wanted
from mlgrade.grading.runner import Detail, Opened, SavedCase, Selection
from mlgrade.model.outline import CheckOutline
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import Files, find
from mlgrade.text import decode


class Finding(Struct, frozen=True, kw_only=True):
    """What became of one check: of its first failing case, if it has one."""

    question: str
    check: str
    passed: bool
    detail: list[str]  # for reading, a line each
    case: bytes | None = None  # for running again; without it the check is drawn from the secret


class CaseFile(Struct, frozen=True, kw_only=True):
    format: int = 1
    assignment: str
    secret_fingerprint: str
    cases: list[Finding]


def doubts(opened: Opened, files: Files) -> list[str]:
    """Why the code that is run may not be the code that staff mean."""
    submission = find(files, wanted(opened.assignment))
    rivals = [
        f"{choice.path!r} is run, but there is other work in {', '.join(map(repr, choice.rivals))}."
        for choice in submission.choices.values()
        if choice.rivals
    ]
    return [*map(printable, (*(flag.message for flag in submission.flags), *rivals))]


def failures(
    opened: Opened, files: Files, sandbox: Sandbox, only: Collection[str] | None
) -> list[Finding]:
    """Each check that these files do not pass."""
    findings = _findings(opened, files, sandbox, select(opened, only))
    return [finding for finding in findings if not finding.passed]


def replay(
    opened: Opened, files: Files, sandbox: Sandbox, saved: CaseFile, old: Finding
) -> Finding:
    """The saved arguments, judged by today's reference and check."""
    check = _locate(opened, old)
    if not old.case and check.uses_secret and saved.secret_fingerprint != opened.fingerprint:
        raise StaffError(
            f"'{old.check}' draws its inputs from the secret {saved.secret_fingerprint}, and "
            f"this assignment's is {opened.fingerprint}. Give the same autograder.zip as before."
        )
    case = SavedCase(old.question, check.title, old.case) if old.case else None
    # Grading the question keeps every rule, such as a correct helper in place of a wrong one.
    findings = _findings(
        opened, files, sandbox, replace(select(opened, [old.question]), saved=case)
    )
    return next(finding for finding in findings if finding.check == printable(check.title))


def save(path: Path, opened: Opened, findings: list[Finding]) -> None:
    saved = CaseFile(
        assignment=opened.assignment.name, secret_fingerprint=opened.fingerprint, cases=findings
    )
    write_atomic(path, msgspec.json.format(msgspec.json.encode(saved)) + b"\n")


def load(path: Path) -> CaseFile:
    try:
        return msgspec.json.decode(decode(path.read_bytes()), type=CaseFile)
    except OSError as error:
        raise StaffError(f"Cannot read {path}: {error.strerror}.") from None
    except msgspec.DecodeError as error:
        raise StaffError(f"{path} is not a file from `mlgrade replay --save`: {error}.") from None


def _findings(
    opened: Opened, files: Files, sandbox: Sandbox, selection: Selection
) -> Iterator[Finding]:
    questions = {question.name: question for question in opened.outline.questions}
    for run in grade_selection(opened, files, sandbox, replace(selection, in_full=True))[0]:
        for check, verdict in zip(questions[run.name].checks, run.verdicts, strict=True):
            detail = verdict.detail or Detail(verdict.message)
            text = "\n".join(filter(None, (detail.message, detail.output, *run.notes)))
            yield Finding(
                question=run.name,
                check=printable(check.title),
                passed=not verdict.failure,
                detail=printable(text).splitlines(),
                case=verdict.case,
            )


def _locate(opened: Opened, old: Finding) -> CheckOutline:
    for question in opened.outline.questions:
        for check in question.checks if question.name == old.question else ():
            if printable(check.title) == old.check or opened.outline.tests_are_questions:
                return check
    raise StaffError(f"{opened.assignment.name} has no check '{old.check}' of {old.question}.")
