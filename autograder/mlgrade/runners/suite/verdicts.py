"""From what a test did to its verdict and its flags."""

import hashlib
import re

from mlgrade.grading.feedback import describe, failure_id, printable
from mlgrade.grading.runner import BROKEN, Detail, QuestionRun, Verdict
from mlgrade.model.outcome import FATAL, Failure
from mlgrade.model.report import Diagnosis, Flag, LeaderboardEntry
from mlgrade.runners.suite.catalogue import Test
from mlgrade.runners.suite.session import TestOutcome
from mlgrade.runners.suite.state import (
    FAILED,
    PARTIAL,
    SKIPPED,
    UNFAIR,
    UNSUPPORTED,
    unsupported,
)

# These are the student's, whatever the wire can carry.
CERTAIN = ("no_submission", "missing", "syntax_error", "not_implemented", "forbidden_import")
ALWAYS = "always"  # the solution fails the test even in the suite's own process
WITHHELD = Failure(FAILED, "This test failed. It follows a hidden one, so no more is shown.")
_MAX_MESSAGE = 4000


def question_run(test: Test, outcome: TestOutcome, fault: str | None) -> QuestionRun:
    """`fault` is how the solution fails this test, if it does."""
    failure, score = outcome.failure, 0.0 if test.column else outcome.score
    kind = failure.id if failure else ""
    if kind == UNSUPPORTED or (kind and kind not in CERTAIN and fault not in (None, ALWAYS)):
        kind = BROKEN
    elif kind == SKIPPED and not test.points:
        kind = ""
    safe, whole = (_told(test, outcome, kind, fault, visible=each) for each in (False, True))
    verdict = Verdict(
        share=score / test.weight if test.weight else float(not failure),
        extra=0.0 if test.weight or test.points else score,
        failure=kind,
        message=safe[0],
        diagnosis=safe[1],
        detail=Detail(*whole, outcome.output),
    )
    entries = []
    if test.column and (value := outcome.value) is not None:
        value = printable(value) if isinstance(value, str) else value
        ascending = test.column[1] == "asc"
        entries.append(LeaderboardEntry(test.column[0], value, "asc" if ascending else "desc"))
    return QuestionRun(
        name=test.name,
        verdicts=(verdict,),
        flags=_flags(test, outcome, kind, fault),
        entries=tuple(entries),
        behaviour=_digest(failure, score) if failure else "",
        late=outcome.late,
    )


def _flags(test: Test, outcome: TestOutcome, kind: str, fault: str | None) -> tuple[Flag, ...]:
    counts = test.points > 0
    doubts: list[tuple[str, str, bool]] = []
    if outcome.doubt:
        doubts.append(("doubtful_pass", outcome.doubt, counts))
    if outcome.odd_score:  # a test worth nothing is the usual way to give a bonus or a penalty
        doubts.append(("odd_score", f"set its score to {outcome.odd_score}", counts))
    if kind == BROKEN:
        doubts.append((BROKEN, "could not be run faithfully, so its score is not final", counts))
    elif kind in (UNFAIR, "unsendable"):
        doubts.append(
            ("unusable_result", "was given something that it could not work with", counts)
        )
    elif kind == FAILED and fault == ALWAYS and counts:
        doubts.append(("solution_fails", "fails, and so it does for the solution", True))
    return tuple(Flag(id, f"{test.name} {text}.", test.name, holds) for id, text, holds in doubts)


def _told(
    test: Test, outcome: TestOutcome, kind: str, fault: str | None, *, visible: bool
) -> tuple[str, Diagnosis | None]:
    failure = outcome.failure
    if failure and kind == BROKEN:
        return _clipped(_fault(failure, fault, visible)), None
    if not failure or failure.id == PARTIAL:
        return "", None
    if test.hide_errors:
        return _clipped(test.hide_errors), None
    if failure.id in (FAILED, SKIPPED):
        if not visible:
            return "This test failed." if failure.id == FAILED else "This test was not run.", None
        prefix = "Test Failed: " if failure.id == FAILED and failure is not WITHHELD else ""
        return _clipped(prefix + failure.message), outcome.relation
    if failure.id in (UNFAIR, "no_submission"):
        return _clipped(failure.message), Diagnosis(failure.id, _clipped(failure.message))
    message = _clipped(describe(failure, failure.function or "Your code", visible=visible))
    return message, Diagnosis(failure_id(failure), message)


def _fault(failure: Failure, fault: str | None, visible: bool) -> str:
    if failure.id == UNSUPPORTED:
        cause = unsupported(failure.message if visible else "see the staff's guide to suites")
    elif fault in FATAL:
        cause = "Even the solution does not finish this test within the limits."
    else:
        cause = unsupported("even the solution fails it from there")
    return f"{cause} That is not your fault. Please tell staff."


def _clipped(text: str) -> str:
    return text[:_MAX_MESSAGE].strip() + ("…" if len(text) > _MAX_MESSAGE else "")


def _digest(failure: Failure, score: float) -> str:
    """Equal for submissions that fail alike, wherever their lines are and however they round."""
    text = failure.message[:_MAX_MESSAGE] if failure.id == FAILED else f"{score:g}"
    text = re.sub(r"0x[0-9a-f]+|(?<=\.\d{5})\d+", "", text)
    return hashlib.sha256(ascii((failure.id, failure.exceptions, text)).encode()).hexdigest()[:12]
