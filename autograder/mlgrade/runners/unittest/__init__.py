"""Grades with an existing gradescope-utils suite. Each of its tests is a question."""

import hashlib
import re
import time
import weakref
from collections.abc import Collection

from msgspec.structs import replace

from mlgrade.assignment.model import Question
from mlgrade.grading import feedback
from mlgrade.grading.grade import wanted
from mlgrade.grading.work import Submitted
from mlgrade.model.outcome import FATAL, Failure
from mlgrade.model.report import (
    CheckResult,
    Diagnosis,
    Flag,
    LeaderboardEntry,
    QuestionResult,
    Status,
)
from mlgrade.runners.authored.key import Key
from mlgrade.runners.authored.question import Graded
from mlgrade.runners.unittest.catalogue import Suite, Test
from mlgrade.runners.unittest.session import Verdict
from mlgrade.runners.unittest.trouble import (
    FAILED,
    PARTIAL,
    SKIPPED,
    UNFAIR,
    UNSUPPORTED,
    unsupported,
)
from mlgrade.submission import Submission, find, gather

__all__ = ["grade_suite", "reveal_tests", "suite_outline"]

_suites: "weakref.WeakKeyDictionary[Key, Suite]" = weakref.WeakKeyDictionary()
_faults: "weakref.WeakKeyDictionary[Key, dict[str, str]]" = weakref.WeakKeyDictionary()
# These are the student's, whatever the wire can carry.
_CERTAIN = ("no_submission", "missing", "syntax_error", "not_implemented", "forbidden_import")
_ALWAYS = "always"  # the solution fails the test even in the suite's own process
_MAX_MESSAGE = 4000
_WITHHELD = Failure(FAILED, "This test failed. It follows a hidden one, so no more is shown.")


def suite_outline(key: Key) -> dict[str, float]:
    return {test.name: test.points for test in _suite(key).tests if not test.dropped}


def reveal_tests(key: Key) -> None:
    """From now on this key tells all about every test, hidden or not. For staff's eyes only."""
    suite = _suite(key)
    suite.tests = [replace(test, visibility="visible", hide_errors="") for test in suite.tests]


def grade_suite(
    key: Key, submission: Submission, work: Submitted, only: Collection[str] | None, end: float
) -> list[Graded]:
    suite = _suite(key)
    chosen = [t for t in suite.tests if not t.dropped and (only is None or t.name in only)]
    if not chosen:
        return []
    # A test may depend on those before it, so they run even when they were not asked for.
    tests = suite.tests[: suite.tests.index(chosen[-1]) + 1]
    verdicts = suite.run(tests, (submission, work), end)
    verdicts |= _retold(suite, tests, verdicts, (submission, work), end)
    failures = (verdicts[test.name].failure for test in chosen)
    if key not in _faults and any(f and f.id not in _CERTAIN for f in failures):
        _find_faults(key, work, end)
    faults = _faults.get(key, {})
    return [_graded(test, verdicts[test.name], faults.get(test.name)) for test in chosen]


def _suite(key: Key) -> Suite:
    if key not in _suites:
        _suites[key] = Suite(key.assignment)
    return _suites[key]


def _retold(
    suite: Suite,
    tests: list[Test],
    verdicts: dict[str, Verdict],
    work: tuple[Submission, Submitted],
    end: float,
) -> dict[str, Verdict]:
    """Text for the visible tests from a worker that has seen no hidden input. Scores stay."""
    visible = [test for test in tests if test.visibility == "visible"]
    first = next((i for i, test in enumerate(tests) if test.visibility != "visible"), len(tests))
    exposed = [t for t in visible[first:] if _has_text(verdicts[t.name])]
    if not exposed:
        return {}
    again = visible[: visible.index(exposed[-1]) + 1]
    told = suite.run([t for t in again if not _was_slow(verdicts[t.name])], work, end)
    retold = {}
    for test in exposed:
        old, new = verdicts[test.name], told.get(test.name, Verdict())
        if _was_slow(old):
            retold[test.name] = replace(old, output="")
        elif new.score == old.score and bool(new.failure) == bool(old.failure):
            retold[test.name] = replace(new, value=old.value, doubt=old.doubt)
        else:
            retold[test.name] = replace(
                old, failure=old.failure and _WITHHELD, output="", relation=None
            )
    return retold


def _has_text(verdict: Verdict) -> bool:
    """Whether it holds words that the student's code may have chosen."""
    return bool(
        verdict.output or (verdict.failure and verdict.failure.id not in ("missing", PARTIAL))
    )


def _was_slow(verdict: Verdict) -> bool:
    """Whether the grader stopped it. Then the words are the grader's own."""
    return verdict.failure is not None and verdict.failure.id == "time_limit"


def _find_faults(key: Key, work: Submitted, end: float) -> None:
    """Find the tests that the solution fails: only in a worker, or wherever it runs."""
    suite = _suite(key)
    solution = find(gather(suite.solution), wanted(key.assignment))
    remote = suite.run(suite.tests, (solution, Submitted(solution, work.sandbox)), end)
    failed = {name: v for name, v in remote.items() if v.failure and v.failure.id != SKIPPED}
    direct = suite.run(suite.tests, None, end) if failed else {}
    if time.monotonic() < end:
        _faults[key] = {
            name: verdict.failure.id
            if not direct[name].failure or direct[name].score > verdict.score
            else _ALWAYS
            for name, verdict in failed.items()
            if verdict.failure
        }


def _graded(test: Test, verdict: Verdict, fault: str | None) -> Graded:
    failure, visible = verdict.failure, test.visibility == "visible"
    status: Status = "failed" if failure else "passed"
    message, diagnosis = _told(test, verdict) if failure else ("", None)
    doubts = {"doubtful_pass": verdict.doubt} if verdict.doubt else {}
    if fault == _ALWAYS:
        fault = None
        if failure and failure.id == FAILED and test.points:
            doubts["solution_fails"] = "fails, and so it does for the solution"
    if failure and (failure.id == UNSUPPORTED or (fault and failure.id not in _CERTAIN)):
        status, diagnosis = "error", None
        message = _fault(failure, fault, visible)
        doubts["broken_check"] = "could not be run faithfully, so its score is not final"
    elif failure and failure.id in (UNFAIR, "unsendable"):
        doubts["unusable_result"] = "was given something that it could not work with"
    elif failure and failure.id == SKIPPED and not test.points:
        status = "passed"
    score = 0.0 if test.column else verdict.score
    if test.points != test.weight:
        score = test.points * (score / test.weight if test.weight else not failure)
    check = CheckResult(
        title=feedback.printable(test.title),
        visibility=test.visibility,
        score=round(score, 6),
        max_score=test.points,
        status=status,
        message=_tidy(message),
        diagnosis=diagnosis and replace(diagnosis, message=_tidy(diagnosis.message)),
        output=feedback.printable(verdict.output) if visible else "",
    )
    result = QuestionResult(
        name=test.name,
        score=check.score,
        max_score=test.points,
        status=status,
        diagnosis=check.diagnosis,
        checks=(check,),
        behaviour=_digest(failure, score) if failure and status == "failed" else "",
        number=test.number,
        tags=test.tags,
    )
    entries = []
    if test.column and verdict.value is not None:
        value = verdict.value
        value = feedback.printable(value) if isinstance(value, str) else value
        order = test.column[1] == "asc"
        entries.append(LeaderboardEntry(test.column[0], value, "asc" if order else "desc"))
    flags = tuple(Flag(kind, f"{test.name} {text}.", test.name) for kind, text in doubts.items())
    return Graded(result, (), tuple(entries), flags)


def _told(test: Test, verdict: Verdict) -> tuple[str, Diagnosis | None]:
    failure, visible = verdict.failure, test.visibility == "visible"
    assert failure
    if failure.id == PARTIAL:
        return "", None
    if test.hide_errors:
        return test.hide_errors, None
    if failure.id in (FAILED, SKIPPED, UNSUPPORTED):
        prefix = "Test Failed: " * (failure.id == FAILED and failure is not _WITHHELD)
        generic = "This test failed." if failure.id == FAILED else "This test was not run."
        return (prefix + failure.message, verdict.relation) if visible else (generic, None)
    if failure.id in (UNFAIR, "no_submission"):
        return failure.message, Diagnosis(failure.id, failure.message)
    name = failure.function or "Your code"
    subject = Question(name=name, module="", points=0, seconds=0, parameters=(), checks=())
    message = feedback.describe(subject, failure, visible=visible)
    return message, Diagnosis(feedback.failure_id(failure), message)


def _fault(failure: Failure, fault: str | None, visible: bool) -> str:
    if failure.id == UNSUPPORTED:
        cause = unsupported(failure.message if visible else "see the staff's guide to suites")
    elif fault in FATAL:
        cause = "Even the solution does not finish this test within the limits."
    else:
        cause = unsupported("even the solution fails it from there")
    return f"{cause} That is not your fault. Please tell staff."


def _tidy(text: str) -> str:
    return feedback.printable(text[:_MAX_MESSAGE].strip() + "…" * (len(text) > _MAX_MESSAGE))


def _digest(failure: Failure, score: float) -> str:
    """Equal for submissions that fail alike, wherever their lines are and however they round."""
    text = failure.message[:_MAX_MESSAGE] if failure.id == FAILED else f"{score:g}"
    text = re.sub(r"0x[0-9a-f]+|(?<=\.\d{5})\d+", "", text)
    return hashlib.sha256(ascii((failure.id, failure.exceptions, text)).encode()).hexdigest()[:12]
