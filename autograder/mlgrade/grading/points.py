"""From verdicts to points."""

from collections.abc import Collection

from mlgrade.grading.runner import Opened
from mlgrade.model.report import CheckResult, QuestionResult, Report, total


def blank_report(opened: Opened, only: Collection[str] | None = None, message: str = "") -> Report:
    """Every check at zero, through no fault of the student's: for when the grader itself fails."""
    questions = tuple(
        QuestionResult(
            name=question.name,
            score=0.0,
            max_score=question.points,
            status="error",
            checks=tuple(
                CheckResult(
                    title=check.title,
                    visibility=check.visibility,
                    score=0.0,
                    max_score=check.points,
                    status="error",
                    message=message,
                )
                for check in question.checks
            ),
        )
        for question in opened.outline.questions
        if only is None or question.name in only
    )
    return Report(
        assignment=opened.assignment.name,
        title=opened.assignment.config.title,
        score=0.0,
        max_score=total(question.max_score for question in questions),
        questions=questions,
        secret_fingerprint=opened.fingerprint,
    )
