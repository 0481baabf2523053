"""How much of each diagnosis a student sees, by the assignment's `hints`. Staff see all."""

from msgspec.structs import replace

from mlgrade.assignment.config import Hints
from mlgrade.model.repairs import KINDS
from mlgrade.model.report import Diagnosis, Report


def with_hints(report: Report, hints: Hints) -> Report:
    """The report as this setting lets a student read it."""
    if hints == "line":
        return report

    def shown(cause: Diagnosis | None) -> Diagnosis | None:
        if not cause or hints == "none":
            return None
        if cause.message == cause.advice and cause.id in KINDS:
            return Diagnosis(cause.id, KINDS[cause.id].cause)
        return Diagnosis(cause.id, cause.message, cause.evidence)

    questions = (
        replace(
            question,
            diagnosis=shown(question.diagnosis),
            checks=tuple(replace(c, diagnosis=shown(c.diagnosis)) for c in question.checks),
        )
        for question in report.questions
    )
    return replace(report, questions=tuple(questions))
