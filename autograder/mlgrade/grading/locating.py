"""Adds the student's own line to the diagnoses of a finished report. It never touches a score."""

import re
import time
from collections.abc import Callable, Mapping
from typing import Protocol, runtime_checkable

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.grading.feedback import printable
from mlgrade.grading.runner import Opened
from mlgrade.grading.work import Submitted
from mlgrade.model.report import CheckResult, Diagnosis, QuestionResult, Report

# There is no code of the student's to edit, or no edit of it could help.
_NOTHING_TO_SEARCH = {
    *("no_submission", "missing", "not_implemented", "syntax_error", "missing_import", "crash"),
    *("forbidden_import", "load_error", "sandbox", "signature", "fix_helper_first"),
    *("forbidden_name", "python_loop", "parameter_order"),
}
# Their messages say where Python stopped.
_SELF_LOCATING = {
    *("exception", "syntax_error", "missing_import", "forbidden_import", "load_error", "sandbox"),
    *("memory_limit", "recursion_limit", "forbidden_name", "python_loop"),
}
_VAGUE = {"special_case_only", "imprecise"}  # these give way to a repair
_NUMBER = r"\d{1,6}"


class Finding(Struct, frozen=True, kw_only=True):
    """A line to point at. Its words are the grader's own, and hold no value of any case."""

    source: str  # a key of `Program.sources`: "losses.py" or "hw.ipynb, cell 4"
    line: int
    kind: str  # an id, such as "repair_axis"
    advice: str  # what follows "Line 8: "
    evidence: str = ""
    proven: bool = True  # whether an edit of that line was seen to pass
    checks: frozenset[str] | None = None  # the titles of those that it explains; None for all


@runtime_checkable
class Locator(Protocol):
    """A runner that can look for the line at which a question goes wrong."""

    def locate(
        self, work: Submitted, report: Report, failed: QuestionResult, deadline: float
    ) -> list[Finding]:
        """What it finds. For each check, the first finding that explains it counts."""


def is_searchable(question: QuestionResult) -> bool:
    """Whether a search of the student's code could add to this result."""
    cause = question.diagnosis
    settled = cause is not None and (bool(cause.repair) or cause.id in _NOTHING_TO_SEARCH)
    return question.status == "failed" and not settled


def with_tracebacks(report: Report, sources: Mapping[str, str]) -> Report:
    """The report, with a place on each diagnosis whose message names one. Nothing is run."""

    def placed(check: CheckResult) -> Diagnosis | None:
        cause = check.diagnosis
        if not cause or cause.id not in _SELF_LOCATING:
            return cause
        place = _named_place(cause, sources)
        return _at(cause, sources, *place) if place else cause

    return replace(report, questions=tuple(_rediagnosed(q, placed) for q in report.questions))


def with_lines(opened: Opened, work: Submitted, report: Report, end: float) -> Report:
    """The report, with what a search finds in each failed question before the time is `end`."""
    runner, sources = opened.runner, work.submission.program.sources
    if not isinstance(runner, Locator):
        return report

    def located(question: QuestionResult) -> QuestionResult:
        if not is_searchable(question) or time.monotonic() > end:
            return question
        try:
            found = runner.locate(work, report, question, end)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException:  # the score is settled, and is worth more than any hint
            return question
        finally:
            work.sandbox.finish()
        return _rediagnosed(question, lambda check: _merged(check, found, sources))

    try:
        return replace(report, questions=tuple(map(located, report.questions)))
    finally:
        work.sandbox.discard_snapshot()


def _rediagnosed(
    question: QuestionResult, diagnose: Callable[[CheckResult], Diagnosis | None]
) -> QuestionResult:
    if question.status == "passed":
        return question
    checks = tuple(
        replace(check, diagnosis=diagnose(check)) if check.status == "failed" else check
        for check in question.checks
    )
    # The question keeps the diagnosis of the same check, unless one before it has gained one.
    pairs = list(zip(question.checks, checks, strict=True))
    leading = (
        new.diagnosis
        for old, new in pairs
        if new.diagnosis and old.diagnosis in (None, question.diagnosis)
    )
    return replace(question, checks=checks, diagnosis=next(leading, question.diagnosis))


def _merged(
    check: CheckResult, findings: list[Finding], sources: Mapping[str, str]
) -> Diagnosis | None:
    cause = check.diagnosis
    found = next((f for f in findings if f.checks is None or check.title in f.checks), None)
    if not found or (cause and cause.line and not found.proven):
        return cause
    cell = _split(found.source)[1]
    advice = f"{f'Cell {cell}, line' if cell else 'Line'} {found.line}: {found.advice}"
    if not cause or (cause.id in _VAGUE and found.proven):
        cause = Diagnosis(found.kind, advice, found.evidence)
    cause = replace(cause, repair=found.kind, advice=advice)
    return _at(cause, sources, found.source, found.line)


def _at(cause: Diagnosis, sources: Mapping[str, str], source: str, line: int) -> Diagnosis:
    """The line's text is the grader's own copy, since a worker could send back any other."""
    lines = sources[source].split("\n")
    if not 1 <= line <= len(lines):
        return cause
    file, cell = _split(source)
    code = printable(lines[line - 1].strip()[:200])
    return replace(cause, file=printable(file), cell=cell, line=line, code=code)


def _split(source: str) -> tuple[str, int | None]:
    in_cell = re.fullmatch(rf"(.*), cell ({_NUMBER})", source, re.DOTALL)
    return (in_cell[1], int(in_cell[2])) if in_cell else (source, None)


def _named_place(cause: Diagnosis, sources: Mapping[str, str]) -> tuple[str, int] | None:
    if cause.file and cause.line:
        source = f"{cause.file}, cell {cause.cell}" if cause.cell else cause.file
        return (source, cause.line) if source in sources else None
    named = [
        (match.end(), -len(source), source, int(match[1]))
        for source in sources
        if source in cause.message
        for match in re.finditer(rf"{re.escape(source)}, line ({_NUMBER})", cause.message)
    ]
    if named:
        return min(named)[2:]
    # A hidden check's message leaves out the file, whose name the student's code could choose.
    if bare := re.search(rf" at (?:cell ({_NUMBER}), )?line ({_NUMBER})\.$", cause.message):
        cell = int(bare[1]) if bare[1] else None
        fitting = [source for source in sources if _split(source)[1] == cell]
        return (fitting[0], int(bare[2])) if len(fitting) == 1 else None
    return None
