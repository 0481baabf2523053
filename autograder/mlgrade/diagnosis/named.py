"""The author's own mistakes: recognised by behaving alike, or by the property that they break."""

from msgspec.structs import replace

from mlgrade.assignment.model import CaseCheck, Mistake
from mlgrade.diagnosis import relations
from mlgrade.diagnosis.evidence import Evidence, alike, is_coarse
from mlgrade.grading.trials import Trial, behaviour
from mlgrade.model.report import Diagnosis


def by_behaviour(evidence: Evidence) -> Diagnosis | None:
    """The one mistake that does what the student's function does, on every case."""
    wrong = [trial for trial in evidence.cases if not trial.passed]
    if len(wrong) == 1 and not wrong[0].failure and is_coarse(wrong[0].call.value):
        return None
    if not wrong and not any(trial.call.changed for trial in evidence.cases):
        return None
    fitting = [m for m in evidence.question.mistakes if _behaves_like(evidence, m, wrong)]
    if len(fitting) != 1:
        return None
    seen = wrong and relations.values(replace(evidence, trials=tuple(evidence.cases)))
    proof = seen.message if seen else "Your results match that mistake on every ordinary input."
    return Diagnosis(fitting[0].id, fitting[0].message, proof)


def on_main_cases(evidence: Evidence) -> Diagnosis | None:
    """The same on the main cases alone, where so many exact matches cannot be luck."""
    telling = [t for t in evidence.failed if not t.failure and not is_coarse(t.call.value)]
    return by_behaviour(evidence) if len(telling) >= 4 else None


def _behaves_like(evidence: Evidence, mistake: Mistake, wrong: list[Trial]) -> bool:
    # Many slips raise the same type of exception, so that alone is no match.
    telling = not wrong
    for trial in (*wrong, *(trial for trial in evidence.cases if trial.passed)):
        assert isinstance(trial.check, CaseCheck) and trial.case
        ours = behaviour(trial)
        theirs = evidence.answers.mistaken(evidence.question, mistake, trial.check, trial.index)
        if (ours.passed, ours.exception, ours.cause) != (
            theirs.passed,
            theirs.exception,
            theirs.cause,
        ):
            return False
        if theirs.changed != ours.changed and (theirs.changed or not wrong):
            return False
        if ours.exception:
            telling |= ours.message == theirs.message
        elif not ours.passed:
            if not alike(ours.value, theirs.value, trial.case.answer):
                return False
            telling = True
    return telling


def by_cause(evidence: Evidence) -> Diagnosis | None:
    """The mistake that a check named as it failed, if that is true of the first failure too."""
    first = evidence.failed[0]
    if first.call.changed:
        return None  # the check reasons from arguments that the function has overwritten
    mistakes = {mistake.id: mistake for mistake in evidence.question.mistakes}
    for trial in evidence.failed:
        mistake = mistakes.get(trial.mismatch.cause or "") if trial.mismatch else None
        if mistake and trial.check is first.check and _fits(evidence, mistake, first):
            return Diagnosis(mistake.id, mistake.message)
    return None


def _fits(evidence: Evidence, mistake: Mistake, trial: Trial) -> bool:
    """Whether the check names the mistake here, or makes no more of the mistake itself."""
    ours = behaviour(trial)
    if ours.cause == mistake.id or not isinstance(trial.check, CaseCheck):
        return ours.cause == mistake.id
    theirs = evidence.answers.mistaken(evidence.question, mistake, trial.check, trial.index)
    return (theirs.passed, theirs.exception, theirs.cause) == (False, ours.exception, ours.cause)
