"""Recognises an answer that ignores its input."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlgrade.expectations.values import labels, numbers, show
from mlgrade.grading.trials import Trial


def is_constant(trials: Sequence[Trial]) -> bool:
    """Whether a failed check of ordinary inputs got one answer to all, perhaps resized to fit."""
    if len(trials) < 2 or not trials[0].main or all(trial.passed for trial in trials):
        return False
    if any(trial.failure for trial in trials):
        return False
    first = _essence(trials[0].call.value)
    return all(_essence(trial.call.value) == first for trial in trials[1:])


def _essence(value: Any) -> object:
    """The same for zeros of any shape, and for identity matrices of any size."""
    array = numbers(value)
    if array is None:
        in_parts = isinstance(value, tuple | list)
        return tuple(map(_essence, value[:20])) if in_parts else labels(value) or show(value)
    if array.size == 0:
        return ()
    first = array.flat[0]
    if np.array_equal(array, np.full_like(array, first), equal_nan=True) or (
        array.ndim == 2 and np.array_equal(array, first * np.eye(*array.shape))
    ):
        return repr(float(first) + 0.0)
    return array.tobytes(), labels(value)
