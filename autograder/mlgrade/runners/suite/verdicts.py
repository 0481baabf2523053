"""From what tests did to their verdicts and their flags."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from mlgrade.grading.feedback import describe, failure_id, printable
from mlgrade.grading.runner import BROKEN, Detail, QuestionRun, Verdict
from mlgrade.model.outcome import FATAL, Failure
from mlgrade.model.outline import CheckOutline, QuestionOutline
from mlgrade.model.report import Diagnosis, Flag, LeaderboardEntry, total
from mlgrade.runners.suite.records import Catalogue, Outcomes, Test, TestOutcome
from mlgrade.runners.suite.state import FAILED, PARTIAL, SKIPPED, UNFAIR, UNSUPPORTED

# These are the student's, wherever a test runs.
CERTAIN = ("no_submission", "missing", "syntax_error", "not_implemented", "forbidden_import")
ALWAYS = "always"  # the solution fails the test, wherever it runs
REFUSED, NEEDS_REFERENCE, NEEDS_HIDDEN = "refused", "needs_reference", "needs_hidden"
_BESIDE = "This test has to run beside the student's code"
_FAULTS = {
    REFUSED: f"{_BESIDE}, and assignment.toml has `beside = false`.",
    NEEDS_REFERENCE: f"{_BESIDE} with the solution, which needs `reference_beside = true`.",
    NEEDS_HIDDEN: f"{_BESIDE} with hidden/ or other hidden tests, which needs `beside = true`.",
    **dict.fromkeys(FATAL, "Even the solution does not finish this test within the limits."),
}
_WITHHELD = Failure(FAILED, "This test failed. It ran with a hidden one, so no more is shown.")
_WAITING = "It does better when run in one process with your code, so staff will look at it."
_MAX_MESSAGE = 4000
_ROUNDING = 1e-6


def by_question(tests: Sequence[Test]) -> dict[str, list[Test]]:
    """Each question's checks, in order."""
    questions: dict[str, list[Test]] = {}
    for test in tests:
        questions.setdefault(test.name, []).append(test)
    return questions


def outline_questions(catalogue: Catalogue, in_kit: Sequence[Test]) -> tuple[QuestionOutline, ...]:
    """Those that have not been dropped."""
    public = {test.address for test in in_kit}

    def check(test: Test) -> CheckOutline:
        placement = catalogue.placements.get(test.part)
        return CheckOutline(
            title=test.title,
            points=test.points,
            visibility=test.visibility,
            in_kit=test.address in public,
            beside=placement.reason if placement else "",
        )

    return tuple(
        QuestionOutline(
            name=name,
            points=(points := total(test.points for test in tests)),
            checks=tuple(map(check, tests)),
            number=tests[0].number,
            tags=tests[0].tags,
            leaderboard_only=bool(tests[0].column) and not points,
        )
        for name, tests in by_question([t for t in catalogue.tests if not t.dropped]).items()
    )


def is_better(outcome: TestOutcome, other: TestOutcome) -> bool:
    """Whether it earns more; or the same, and is the only one to pass."""
    return (outcome.score, not outcome.failure) > (other.score, not other.failure)


def has_text(outcome: TestOutcome) -> bool:
    """Whether it holds words that the student's code may have chosen."""
    return bool(outcome.output or (outcome.failure and outcome.failure.id != PARTIAL))


def withheld(outcome: TestOutcome) -> TestOutcome:
    """Without those words, for a worker that may have seen a hidden input."""
    failure = outcome.failure
    if failure and failure.id not in (PARTIAL, UNSUPPORTED):
        said = "it ran for too long" if failure.id == "time_limit" else ""
        failure = Failure(failure.id, said) if said or failure.id == SKIPPED else _WITHHELD
    return replace(outcome, failure=failure, output="", relation=None)


def question_run(tests: list[Test], outcomes: Outcomes, faults: Mapping[str, str]) -> QuestionRun:
    """`faults` says how the solution fails each part that it does."""
    verdicts, flags, entries, digests = [], list[Flag](), [], []
    for test in tests:
        outcome, fault = outcomes[test.address], faults.get(test.part)
        verdicts.append(verdict := _verdict(test, outcome, fault))
        flags += _flags(test, outcome, verdict.failure, fault)
        digests.append(_digest(outcome.failure, outcome.score) if outcome.failure else "")
        if test.column and (value := outcome.value) is not None:
            value = printable(value) if isinstance(value, str) else value
            ascending = test.column[1] == "asc"
            entries.append(LeaderboardEntry(test.column[0], value, "asc" if ascending else "desc"))
    return QuestionRun(
        name=tests[0].name,
        verdicts=tuple(verdicts),
        flags=tuple(dict.fromkeys(flags)),
        entries=tuple(entries),
        behaviour=_hash(digests) if digests[1:] else digests[0],
        late=any(outcomes[test.address].late for test in tests),
    )


def _verdict(test: Test, outcome: TestOutcome, fault: str | None) -> Verdict:
    failure, score = outcome.failure, 0.0 if test.column else outcome.score
    kind = failure.id if failure else ""
    if kind == UNSUPPORTED or (kind and kind not in CERTAIN and fault not in (None, ALWAYS)):
        kind = BROKEN
    elif kind == SKIPPED and not test.points:
        kind = ""
    safe, whole = (_told(test, outcome, kind, fault, visible=each) for each in (False, True))
    waiting = f"\n{_WAITING}" if outcome.passes_beside else ""
    return Verdict(
        share=score / test.weight if test.weight else float(not failure),
        extra=0.0 if test.weight or test.points else score,
        failure=kind,
        message=(safe[0] + waiting).strip(),
        diagnosis=safe[1],
        detail=Detail((whole[0] + waiting).strip(), whole[1], outcome.output),
    )


def _flags(test: Test, outcome: TestOutcome, kind: str, fault: str | None) -> Iterator[Flag]:
    doubts: list[tuple[str, str]] = []
    if outcome.doubt:
        doubts.append(("doubtful_pass", outcome.doubt))
    # A test worth nothing is the usual way to give a bonus or a penalty, so its flag does not hold.
    if outcome.odd_score:
        doubts.append(("odd_score", f"set its score to {outcome.odd_score}"))
    elif not min(test.weight, 0) - _ROUNDING <= outcome.score <= max(test.weight, 0) + _ROUNDING:
        doubts.append(("odd_score", f"set its score to {outcome.score:g}, out of {test.weight:g}"))
    if outcome.passes_beside:
        doubts.append(
            ("passes_beside", "loses points apart that it earns beside the student's code")
        )
    elif kind == BROKEN:
        doubts.append((BROKEN, "could not be run faithfully, so its score is not final"))
    elif kind in (UNFAIR, "unsendable"):
        doubts.append(("unusable_result", "was given something that it could not work with"))
    elif kind == FAILED and fault == ALWAYS and test.points > 0:
        doubts.append(("solution_fails", "fails, and so it does for the solution"))
    return (Flag(id, f"{test.name} {text}.", test.name, test.points > 0) for id, text in doubts)


def _told(
    test: Test, outcome: TestOutcome, kind: str, fault: str | None, *, visible: bool
) -> tuple[str, Diagnosis | None]:
    failure = outcome.failure
    if failure and kind == BROKEN:
        what = f": {failure.message}" if visible else ""
        cause = f"This test needs something that cannot cross to the student's process{what}."
        cause = _FAULTS.get(fault or "", cause)
        return _clipped(f"{cause} That is not your fault. Please tell staff."), None
    if not failure or failure.id == PARTIAL:
        return "", None
    if test.hide_errors:
        return _clipped(test.hide_errors), None
    if failure.id in (FAILED, SKIPPED):
        if not visible:
            return "This test failed." if failure.id == FAILED else "This test was not run.", None
        prefix = "Test Failed: " if failure.id == FAILED and failure is not _WITHHELD else ""
        return _clipped(prefix + failure.message), outcome.relation
    if failure.id in (UNFAIR, "no_submission"):
        return _clipped(failure.message), Diagnosis(failure.id, _clipped(failure.message))
    message = _clipped(describe(failure, failure.function or "Your code", visible=visible))
    return message, Diagnosis(failure_id(failure), message)


def _clipped(text: str) -> str:
    return text[:_MAX_MESSAGE].strip() + ("…" if len(text) > _MAX_MESSAGE else "")


def _digest(failure: Failure, score: float) -> str:
    """Equal for submissions that fail alike, wherever their lines are and however they round."""
    text = failure.message[:_MAX_MESSAGE] if failure.id == FAILED else f"{score:g}"
    return _hash((failure.id, failure.exceptions, re.sub(r"0x[0-9a-f]+|(?<=\.\d{5})\d+", "", text)))


def _hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]
