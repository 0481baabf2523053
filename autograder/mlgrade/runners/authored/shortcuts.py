"""An answer that takes no work earns nothing, not even for the properties that it happens to have.

A zero matrix is symmetric, and `len(w)` is convex in w.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlgrade.assignment.model import CaseCheck, Question, in_kit
from mlgrade.grading.constant import is_constant
from mlgrade.grading.trials import Case, Trial
from mlgrade.runners.authored.checks import Run
from mlgrade.runners.authored.key import Key
from mlgrade.sandbox.worker import Handle
from mlgrade.values import wire

Probe = Callable[[CaseCheck, Case], Trial]  # puts one more case to the student's function
_PROBES = 4
_REASON = "This does not count while the answer ignores the input."


def withhold_from_shortcuts(
    key: Key, question: Question, runs: list[Run], probe: Probe
) -> list[Run]:
    """The runs of a question's checks, without the points that a shortcut would earn."""
    paired = list(zip(question.checks, runs, strict=True))
    constant = [run.trials[0] for run in runs if run.trials and is_constant(run.trials)]
    # A kit cannot see hidden cases or ask the reference, and must still give the server's verdicts.
    everywhere = any(trial.visible for trial in constant)
    at_stake = any(run.share and not in_kit(check) for check, run in paired)
    if not constant and not (at_stake and _ignores_values(key, question, runs[0].trials, probe)):
        return runs
    return [
        Run(0.0, run.trials, withheld=_REASON)
        if run.share and (everywhere or not in_kit(check))
        else run
        for check, run in paired
    ]


def withhold_from_scaffold(runs: list[Run]) -> list[Run]:
    """Given code may pass a check by itself. If it passes all, the audit tells its author."""
    if all(run.share == 1 for run in runs):
        return runs
    reason = "This does not count while the code is as it was handed out."
    return [Run(0.0, run.trials, withheld=reason) if run.share else run for run in runs]


def _ignores_values(key: Key, question: Question, trials: tuple[Trial, ...], probe: Probe) -> bool:
    """Whether wrong answers stay as they are when other numbers fill inputs of the same shapes."""
    if all(trial.passed for trial in trials) or not trials[0].main:
        return False
    unmoved = 0
    for trial in trials[:_PROBES]:
        assert isinstance(trial.check, CaseCheck)
        if trial.failure or isinstance(trial.call.value, Handle):
            return False
        if case := _other_values(key, question, trial):
            again = probe(trial.check, case)
            if again.failure or not _same(again.call.value, trial.call.value):
                return False
            unmoved += 1
    return unmoved >= 2


def _other_values(key: Key, question: Question, trial: Trial) -> Case | None:
    """The trial's case with other numbers, which the reference accepts and answers differently."""
    assert isinstance(trial.check, CaseCheck) and trial.case
    for name, change in (("scrambled", _scrambled), ("shrunk", _shrunk)):
        case = key.altered(question, trial.check, trial.index, name, change)
        if case and not _same(case.answer, trial.case.answer):
            return case
    return None


def _scrambled(args: tuple[Any, ...]) -> tuple[Any, ...]:
    rng = np.random.default_rng(0)

    def scramble(value: Any) -> Any:
        if isinstance(value, float):
            return value * rng.uniform(0.3, 0.9)
        if not isinstance(value, np.ndarray) or not value.size:
            return value
        drawn = rng.choice(value.ravel(), value.shape)  # so that labels stay labels
        if not _is_real(value):
            return drawn
        return (drawn * rng.uniform(0.5, 1, value.shape)).astype(value.dtype)

    return tuple(map(scramble, args))


def _shrunk(args: tuple[Any, ...]) -> tuple[Any, ...]:
    """For a reference that insists on some structure, such as a symmetric matrix."""
    return tuple(0.37 * value if _is_real(value) else value for value in args)


def _is_real(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f" and bool((value % 1).any())


def _same(first: Any, second: Any) -> bool:
    return wire.encode(first, repr) == wire.encode(second, repr)
