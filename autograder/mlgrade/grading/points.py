"""From verdicts to points, and to the text that a student may read."""

from collections.abc import Collection

from msgspec.structs import asdict, replace

from mlgrade.grading.feedback import printable
from mlgrade.grading.runner import BROKEN, Detail, Opened, Place, QuestionRun, Verdict
from mlgrade.model.outline import CheckOutline, QuestionOutline
from mlgrade.model.report import CheckResult, Diagnosis, QuestionResult, Report, total


def score_question(question: QuestionOutline, run: QuestionRun) -> QuestionResult:
    """The question's points and feedback, without any detail of a hidden check."""
    checks = tuple(map(_score_check, question.checks, run.verdicts))
    full = all(check.score == check.max_score for check in checks)
    return QuestionResult(
        name=question.name,
        score=question.points if full else total(check.score for check in checks),
        max_score=question.points,
        status=run.status,
        diagnosis=_headline(checks),
        checks=checks,
        notes=run.notes,
        behaviour=run.behaviour if run.status == "failed" else "",
        number=question.number,
        tags=question.tags,
    )


def _headline(checks: tuple[CheckResult, ...]) -> Diagnosis | None:
    """The first cause that is known. A changed argument does not speak for wrong values."""
    failed = [check.diagnosis for check in checks if check.status == "failed"]
    aside = [each for each in failed[1:] if each and each.id == "modified_argument"]
    return next((each for each in failed if each and each not in aside), None)


def _score_check(check: CheckOutline, verdict: Verdict) -> CheckResult:
    shown = Detail(verdict.message, verdict.diagnosis)
    if check.visibility == "visible" and verdict.detail:
        shown = verdict.detail
    diagnosis = shown.diagnosis if verdict.status == "failed" else None
    if diagnosis:
        diagnosis = replace(
            diagnosis,
            message=printable(diagnosis.message),
            evidence=printable(diagnosis.evidence),
            **(asdict(verdict.place) if verdict.place != Place() else {}),
        )
    earned = check.points * verdict.share + verdict.extra
    return CheckResult(
        title=printable(check.title),
        visibility=check.visibility,
        score=earned if earned == check.points else round(earned, 6),
        max_score=check.points,
        status=verdict.status,
        message=printable(shown.message),
        diagnosis=diagnosis,
        output=printable(shown.output),
        plot=shown.plot,
        in_kit=check.in_kit,
        beside=verdict.beside or bool(check.beside),
    )


def report_of(opened: Opened, results: tuple[QuestionResult, ...]) -> Report:
    """A report that holds these results, their total and nothing more."""
    return Report(
        assignment=opened.assignment.name,
        title=opened.assignment.config.title,
        score=total(result.score for result in results),
        max_score=total(result.max_score for result in results),
        questions=results,
        secret_fingerprint=opened.fingerprint,
    )


def blank_report(opened: Opened, only: Collection[str] | None = None, message: str = "") -> Report:
    """Every check at zero, through no fault of the student's: for when the grader itself fails."""
    unscored = Verdict(share=0.0, failure=BROKEN, message=message)
    results = (
        score_question(q, QuestionRun(name=q.name, verdicts=(unscored,) * len(q.checks)))
        for q in opened.outline.questions
        if only is None or q.name in only
    )
    return report_of(opened, tuple(results))
