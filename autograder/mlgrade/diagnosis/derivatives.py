"""A gradient that disagrees with the student's own loss, or a Hessian with their own gradient."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mlgrade.assignment.model import CaseCheck, Question
from mlgrade.diagnosis.evidence import alike
from mlgrade.expectations.values import fit, numbers
from mlgrade.grading.trials import Trial
from mlgrade.model.report import Diagnosis
from mlgrade.runners.authored.key import Key

_MAX_ENTRIES = 50


def disagreement(
    key: Key, question: Question, trials: Sequence[Trial], passed: Callable[[str], bool]
) -> Diagnosis | None:
    """A function that passed is the reference, so its slopes are the answers that were expected."""
    failed = [trial for trial in trials if not trial.passed]
    if not failed or not all(t.mismatch and t.mismatch.kind in ("value", None) for t in failed):
        return None
    first, mismatch = failed[0], failed[0].mismatch
    if not first.main or not mismatch or mismatch.kind != "value":
        return None
    source = antiderivative(key, question)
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
    return Diagnosis("disagrees_with_own_loss", message, seen * first.visible)


def antiderivative(key: Key, question: Question) -> tuple[str, str] | None:
    """The question of which this one is the derivative, and in which parameter; found by trying."""

    def work_out() -> tuple[str, str] | None:
        check = question.checks[0]
        if question.reference is None or not isinstance(check, CaseCheck):
            return None
        cases = key.cases(question, check)[:3]
        for other in key.assignment.questions:
            if other is not question and other.parameters == question.parameters:
                for position, parameter in enumerate(question.parameters):
                    if all(_is_slope(other, case.args, position, case.answer) for case in cases):
                        return other.name, parameter
        return None

    return key.remember(("antiderivative", question.name), work_out)


def _is_slope(other: Question, args: tuple[Any, ...], position: int, answer: Any) -> bool:
    from mlgrade.expectations.properties import differences

    def moved(point: Any) -> Any:
        assert other.reference
        return other.reference(*args[:position], point, *args[position + 1 :])

    try:
        if np.size(args[position]) > _MAX_ENTRIES:
            return False
        slopes, _ = differences(moved, args[position])
    except Exception:  # not an argument that can be nudged
        return False
    array = numbers(answer)
    same_shape = array is not None and fit(array, slopes.shape) is not None
    return same_shape and bool(slopes.any()) and alike(answer, slopes, None, 1e-4)
