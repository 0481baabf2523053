"""What a diagnosis has to explain, and when two answers count as the same."""

from typing import Any, Protocol

import numpy as np
from msgspec import Struct

from mlgrade.assignment.model import CaseCheck, Mistake, Question
from mlgrade.expectations.basic import norm
from mlgrade.expectations.values import fit, labels, numbers, show
from mlgrade.grading.trials import Behaviour, Case, Change, Trial


class Answers(Protocol):
    """What a diagnosis may ask about the reference and the named mistakes."""

    def cases(self, question: Question, check: CaseCheck) -> list[Case]:
        """The check's arguments, each with the reference's answer."""

    def mistaken(
        self, question: Question, mistake: Mistake, check: CaseCheck, index: int
    ) -> Behaviour:
        """What a named mistake does on one case."""

    def altered(
        self, question: Question, check: CaseCheck, index: int, name: str, change: Change
    ) -> Case | None:
        """One case with its arguments changed, if the reference accepts them."""

    def antiderivative(self, question: Question) -> tuple[str, str] | None:
        """The question of which this one is the derivative, and in which parameter."""


class Probe(Protocol):
    """Puts one more case to the student's function."""

    def __call__(self, check: CaseCheck, case: Case, /, *, by_name: bool = False) -> bool:
        """Whether it passes. With `by_name`, each argument is given by keyword."""


class Evidence(Struct, frozen=True):
    """The trials of one question, and the means to learn more."""

    answers: Answers
    question: Question
    trials: tuple[Trial, ...]  # the visible ones come first
    probe: Probe
    what: str = "your result"  # or the one part of it that the trials hold

    @property
    def failed(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.passed]

    @property
    def cases(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.case]


def alike(got: Any, predicted: Any, right: Any, share: float = 3e-3) -> bool:
    """Whether `predicted` accounts for all but a `share` of how `got` departs from `right`."""
    if labels(got) != labels(predicted):
        return False
    ours, theirs = numbers(got), numbers(predicted)
    if ours is None or theirs is None:
        if isinstance(got, tuple | list) and isinstance(predicted, tuple | list):
            same_length = isinstance(right, tuple | list) and len(right) == len(got)
            rights = right if same_length else [None] * len(got)
            return len(got) == len(predicted) and all(
                alike(*parts, share) for parts in zip(got, predicted, rights, strict=True)
            )
        return ours is None and theirs is None and show(got) == show(predicted)
    ours = fit(ours, theirs.shape)
    finite = np.isfinite(theirs)
    if ours is None or not np.array_equal(np.isfinite(ours), finite):
        return False
    size = departure = norm(theirs[finite])
    truth = numbers(right)
    if truth is not None and (truth := fit(truth, theirs.shape)) is not None:
        departure = norm((theirs - truth)[finite]) or size
        size = max(size, 1e-9 * departure)
    error = norm((ours - theirs)[finite])
    return error <= max(1e-9 * size, share * min(size, departure))


def is_coarse(value: Any) -> bool:
    """Whether an answer has so few possible values that a match could be luck."""
    array = numbers(value)
    if array is None:
        return value is None
    return array.size == 1 and float(array.flat[0]).is_integer() and abs(array.flat[0]) < 10
