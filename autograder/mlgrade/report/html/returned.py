"""The part of a report that may go back to the student once grades are published."""

from msgspec.structs import replace

from mlgrade.model.report import CheckResult, QuestionResult, Report


def for_student(report: Report, *, suite: bool) -> Report:
    """Nothing meant for staff, and of a check that stays "hidden" only its points."""
    repeated = {f"{q.name}: {note}" for q in report.questions for note in q.notes}
    return replace(
        report,
        notes=tuple(note for note in report.notes if note not in repeated),
        questions=tuple(_question(question, suite) for question in report.questions),
        flags=(),
    )


def _question(question: QuestionResult, suite: bool) -> QuestionResult:
    shown = [check for check in question.checks if check.visibility != "hidden"]
    if len(shown) == len(question.checks):
        return question
    return replace(
        question,
        name="Hidden test" if suite and not shown else question.name,  # a test's name is its title
        diagnosis=next((check.diagnosis for check in shown if check.diagnosis), None),
        checks=tuple(_veiled(c) if c.visibility == "hidden" else c for c in question.checks),
        notes=question.notes if shown else (),
    )


def _veiled(check: CheckResult) -> CheckResult:
    return CheckResult(
        title="Hidden check",
        visibility="hidden",
        score=check.score,
        max_score=check.max_score,
        status=check.status,
    )
