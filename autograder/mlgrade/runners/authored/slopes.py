"""Finds which question is the derivative of which. It differentiates, so it is not in the kit."""

from typing import Any

import numpy as np

from mlgrade.assignment.model import CaseCheck, Question
from mlgrade.diagnosis.evidence import alike
from mlgrade.expectations.properties import differences
from mlgrade.expectations.values import fit, numbers
from mlgrade.runners.authored.key import Key

_MAX_ENTRIES = 50


def find_antiderivative(key: Key, question: Question) -> tuple[str, str] | None:
    """The question of which this one is the derivative, and in which parameter; found by trying."""
    check = question.checks[0]
    if not isinstance(check, CaseCheck):
        return None
    cases = key.cases(question, check)[:3]
    for other in key.assignment.questions:
        if other is not question and other.parameters == question.parameters:
            for position, parameter in enumerate(question.parameters):
                if all(_is_slope(other, case.args, position, case.answer) for case in cases):
                    return other.name, parameter
    return None


def _is_slope(other: Question, args: tuple[Any, ...], position: int, answer: Any) -> bool:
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
