"""Why a variable is wrong. One value is too little to show a relation, which would give it away."""

from mlgrade.assignment.model import CaseCheck
from mlgrade.diagnosis.evidence import Evidence, alike
from mlgrade.model.report import Diagnosis


def named_value(evidence: Evidence) -> Diagnosis | None:
    """The one named mistake that has the student's value."""
    trial = next((trial for trial in evidence.failed if trial.main), None)
    if not trial or trial.failure or not trial.case or not isinstance(trial.check, CaseCheck):
        return None
    question = evidence.question
    fitting = [
        mistake
        for mistake in question.mistakes
        for theirs in [evidence.answers.mistaken(question, mistake, trial.check, trial.index)]
        if not theirs.passed and alike(trial.call.value, theirs.value, trial.case.answer)
    ]
    return Diagnosis(fitting[0].id, fitting[0].message) if len(fitting) == 1 else None


def wrong_kind(evidence: Evidence) -> Diagnosis | None:
    """It is None, or text in place of a number."""
    first = evidence.failed[0]
    if first.visible and first.mismatch and first.mismatch.kind == "type":
        return Diagnosis("wrong_type", str(first.mismatch))
    return None
