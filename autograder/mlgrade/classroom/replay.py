"""Failing cases in full, hidden ones too: found, saved, and run again later. For staff only."""

import copy
import re
import sys
import textwrap
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from mlgrade.assignment.model import CaseCheck, Check, Question, in_kit
from mlgrade.errors import StaffError
from mlgrade.expectations.values import show
from mlgrade.files import write_atomic
from mlgrade.grading.feedback import describe, printable
from mlgrade.grading.grade import grade_each, wanted
from mlgrade.grading.trials import Case, Trial
from mlgrade.model.report import CheckResult
from mlgrade.runners.authored import recording
from mlgrade.runners.authored.key import Fault, Key
from mlgrade.runners.authored.question import Graded
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import Files, find
from mlgrade.text import decode
from mlgrade.values import wire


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


def doubts(key: Key, files: Files) -> list[str]:
    """Why the code that is run may not be the code that staff mean."""
    return list(map(printable, find(files, wanted(key.assignment)).review))


def failures(
    key: Key, files: Files, sandbox: Sandbox, only: Collection[str] | None
) -> list[Finding]:
    return [
        _finding(key, graded, check)
        for graded in _grade(key, files, sandbox, only)
        for check in graded.result.checks
        if check.status != "passed"
    ]


def replay(key: Key, files: Files, sandbox: Sandbox, saved: CaseFile, old: Finding) -> Finding:
    """The saved arguments, judged by today's reference and check."""
    if not key.assignment.suite:
        question, check = _locate(key, old)
        if old.case and isinstance(check, CaseCheck):
            case, key = _case(key, question, check, old.case), copy.copy(key)
            key.known = {("cases", question.name, check.title): [case]}
        elif saved.secret_fingerprint != key.fingerprint and not in_kit(check):
            raise StaffError(
                f"'{old.check}' draws its inputs from the secret {saved.secret_fingerprint}, and "
                f"this assignment's is {key.fingerprint}. Give the same autograder.zip as before."
            )
    # Grading the question keeps every rule, such as a correct helper in place of a wrong one.
    (graded,) = _grade(key, files, sandbox, [old.question])
    checks = graded.result.checks
    return _finding(key, graded, next((c for c in checks if c.title == old.check), checks[0]))


def save(path: Path, key: Key, findings: list[Finding]) -> None:
    saved = CaseFile(
        assignment=key.assignment.name, secret_fingerprint=key.fingerprint, cases=findings
    )
    write_atomic(path, msgspec.json.format(msgspec.json.encode(saved)) + b"\n")


def load(path: Path) -> CaseFile:
    try:
        return msgspec.json.decode(decode(path.read_bytes()), type=CaseFile)
    except OSError as error:
        raise StaffError(f"Cannot read {path}: {error.strerror}.") from None
    except msgspec.DecodeError as error:
        raise StaffError(f"{path} is not a file from `mlgrade replay --save`: {error}.") from None


def _grade(key: Key, files: Files, sandbox: Sandbox, only: Collection[str] | None) -> list[Graded]:
    if key.assignment.suite:
        from mlgrade.runners.unittest import reveal_tests

        reveal_tests(key)
    return grade_each(key, files, sandbox, only=only)[0]


def _locate(key: Key, old: Finding) -> tuple[Question, Check]:
    for question in key.assignment.questions:
        for check in question.checks:
            if (question.name, check.title) == (old.question, old.check):
                return question, check
    raise StaffError(f"{key.assignment.name} has no check '{old.check}' of {old.question}.")


def _case(key: Key, question: Question, check: CaseCheck, packed: bytes) -> Case:
    try:
        return key.solve(question, check, recording.unpack(packed, key.assignment.modules))
    except (Fault, wire.WireError, AttributeError, TypeError, AssertionError) as error:
        raise StaffError(f"The saved case of {question.name} cannot be run: {error}.") from None


def _finding(key: Key, graded: Graded, check: CheckResult) -> Finding:
    name = graded.result.name
    trials = [trial for trial in graded.trials if trial.check.title == check.title]
    trial = next((trial for trial in trials if not trial.passed), trials[0] if trials else None)
    lines, packed = [check.message, check.output], None
    if trial:
        question = next(q for q in key.assignment.questions if q.name == name)
        lines = [*_detail(question, trial), check.message * trial.passed]
        try:
            packed = recording.pack(trial.case.args, key.assignment) if trial.case else None
        except wire.WireError:
            packed = None  # an argument is a function that exists only in checks.py
    text = printable("\n".join(filter(None, (*lines, *graded.result.notes))))
    return Finding(
        question=name,
        check=check.title,
        passed=check.status == "passed",
        detail=text.splitlines(),
        case=packed,
    )


def _detail(question: Question, trial: Trial) -> Iterator[str]:
    if trial.failure:
        yield describe(question, trial.failure, visible=True)
    elif trial.mismatch:
        yield str(trial.mismatch)
    called = "Called" if trial.case else "The check's last call was"
    yield f"{called} {question.name}({', '.join(trial.call.arguments)}) with"
    for name, value in trial.call.arguments.items():
        yield _whole(f"  {name} = ", value)
    if not trial.failure:
        yield _whole("It returned ", trial.call.value)
    if trial.case:
        yield _whole("Expected    ", trial.case.answer)
    if trial.output:
        yield "It printed:\n" + textwrap.indent(trial.output.rstrip(), "  ")


def _whole(label: str, value: Any) -> str:
    """With every digit, so that it can be pasted into Python."""
    with np.printoptions(floatmode="unique", threshold=sys.maxsize, linewidth=86):
        try:
            text = re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
        except ValueError:  # an integer with too many digits
            text = show(value)
    text = text[:20_000] + " ..." * (len(text) > 20_000)
    return label + textwrap.indent(text, " " * len(label)).lstrip()
