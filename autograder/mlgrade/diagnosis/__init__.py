"""Names the cause of a failure. A wrong diagnosis is worse than none, so each needs evidence."""

import contextlib
import itertools
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from mlgrade.assignment.model import Question, UnchangedCheck
from mlgrade.diagnosis import (
    accidents,
    alterations,
    conventions,
    named,
    parts,
    relations,
    variables,
)
from mlgrade.diagnosis.evidence import Answers, Evidence, Probe
from mlgrade.grading.trials import Trial
from mlgrade.model.report import Diagnosis

_Explainer = Callable[[Evidence], Diagnosis | None]


def _one_part(evidence: Evidence) -> Diagnosis | None:
    """The cause of the first wrong part of a tuple or a dict."""
    if not (found := parts.wrong_part(evidence)):
        return None
    praise, part = found
    cause = _explain(part, (relations.shape, relations.values, alterations.misread_argument))
    return replace(cause, message=praise + cause.message) if cause else None


def _which_part(evidence: Evidence) -> Diagnosis | None:
    """At least which parts are right."""
    praise, part = parts.wrong_part(evidence) or ("", evidence)
    return Diagnosis("wrong_part", f"{praise}Look at {part.what}.") if praise else None


# The most certain come first, then the most specific.
_EXPLAINERS = (
    accidents.cannot_run,
    accidents.no_return,
    accidents.constant,
    named.by_behaviour,
    accidents.besides_result,
    conventions.parameter_order,
    parts.swapped,
    conventions.columns,
    accidents.infinite_argument,
    named.by_cause,
    accidents.mislabelled,
    accidents.overflow,
    accidents.exception,
    _one_part,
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
    _which_part,
)
_OF_VARIABLES = (
    accidents.cannot_run,
    accidents.exception,
    variables.wrong_kind,
    variables.named_value,
    named.by_cause,
)


def diagnose(
    answers: Answers,
    question: Question,
    trials: Sequence[Trial],
    probe: Probe,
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
    if question.variable:
        stages = [(_OF_VARIABLES, trials)]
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
