"""A gradient that disagrees with the student's own loss, or a Hessian with their own gradient."""

from collections.abc import Callable, Sequence

import numpy as np

from mlgrade.assignment.model import Question
from mlgrade.diagnosis.evidence import Answers
from mlgrade.grading.trials import Trial
from mlgrade.model.report import Diagnosis


def disagreement(
    answers: Answers, question: Question, trials: Sequence[Trial], passed: Callable[[str], bool]
) -> Diagnosis | None:
    """A function that passed is the reference, so its slopes are the answers that were expected."""
    failed = [trial for trial in trials if not trial.passed]
    if not failed or not all(t.mismatch and t.mismatch.kind in ("value", None) for t in failed):
        return None
    first, mismatch = failed[0], failed[0].mismatch
    if not first.main or not mismatch or mismatch.kind != "value":
        return None
    source = answers.antiderivative(question)
    if not source or not passed(source[0]):
        return None
    name, parameter = source
    errors = np.abs(mismatch.got - mismatch.expected)
    index = tuple(map(int, np.unravel_index(errors.argmax(), errors.shape)))
    seen = (
        f"At {list(index)} your {name} changes at the rate {mismatch.expected[index]:.6g}, "
        f"but your {question.name} says {mismatch.got[index]:.6g}."
    )
    message = f"This is not the derivative of your own {name} in {parameter}. That one is right."
    return Diagnosis("disagrees_with_own_loss", message, seen if first.visible else "")
