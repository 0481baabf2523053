"""Names the cause of a failure. A wrong diagnosis is worse than none, so each needs evidence."""

import contextlib
import itertools
from collections.abc import Callable, Sequence

from mlgrade.assignment.model import CaseCheck, Question, UnchangedCheck
from mlgrade.diagnosis import accidents, alterations, named, relations
from mlgrade.diagnosis.evidence import Answers, Evidence
from mlgrade.grading.trials import Case, Trial
from mlgrade.model.report import Diagnosis

_Explainer = Callable[[Evidence], Diagnosis | None]
# The most certain come first, then the most specific.
_EXPLAINERS = (
    accidents.cannot_run,
    accidents.no_return,
    accidents.constant,
    named.by_behaviour,
    named.by_cause,
    accidents.mislabelled,
    accidents.overflow,
    accidents.exception,
    relations.shape,
    relations.values,
    alterations.misread_argument,
)
# These describe a symptom more than a cause.
_VAGUE = (
    relations.precision,
    alterations.right_only_when,
    accidents.not_finite,
    accidents.wrong_type,
)


def diagnose(
    answers: Answers,
    question: Question,
    trials: Sequence[Trial],
    probe: Callable[[CaseCheck, Case], bool],
) -> dict[str, Diagnosis]:
    """A diagnosis for each failed check that one explains, by the check's title."""
    found: dict[str, Diagnosis] = {}
    # Overflow on extreme inputs is a second fault, which need not hide the first.
    ordinary = [trial for trial in trials if not trial.extreme]
    tiers = [trials, ordinary] if len(ordinary) < len(trials) else [trials]
    # Two forms of one mistake can part ways on an edge case, such as an empty or repeated input.
    main = [trial for trial in trials if trial.main]
    stages: list[tuple[Sequence[_Explainer], Sequence[Trial]]] = [
        *itertools.product([_EXPLAINERS], tiers),
        ([named.on_main_cases], main),
        *itertools.product([_VAGUE], tiers),
    ]
    for explainers, chosen in stages:
        evidence = Evidence(answers, question, tuple(chosen), probe)
        if not found and evidence.failed and (diagnosis := _explain(evidence, explainers)):
            found = {trial.check.title: diagnosis for trial in evidence.failed}
    for check in question.checks:
        if isinstance(check, UnchangedCheck) and any(trial.call.changed for trial in trials):
            evidence = Evidence(answers, question, tuple(trials), probe)
            own = not evidence.failed and _explain(evidence, [named.by_behaviour])
            found[check.title] = own or accidents.modified(evidence)
    return found


def _explain(evidence: Evidence, explainers: Sequence[_Explainer]) -> Diagnosis | None:
    for explainer in explainers:
        # The score is settled by now, and no value that a student returns may unsettle it.
        with contextlib.suppress(Exception):
            if diagnosis := explainer(evidence):
                return diagnosis
    return None
