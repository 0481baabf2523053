"""An answer that takes no work earns nothing, not even for the properties that it happens to have.

A zero matrix is symmetric, `len(w)` is convex in w, and random numbers lie between 0 and 1.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlgrade.assignment.model import CaseCheck, Question, in_kit
from mlgrade.grading.constant import is_constant
from mlgrade.grading.trials import Case, Change, Trial
from mlgrade.runners.authored.checks import Run
from mlgrade.runners.authored.key import Key
from mlgrade.sandbox.worker import Handle
from mlgrade.values import wire

Probe = Callable[[CaseCheck, Case], Trial]  # puts one more case to the student's function
_PROBES = 4
_REASON = "This does not count while the answer ignores the input."


def withhold_from_shortcuts(
    key: Key, question: Question, runs: list[Run], probe: Probe, afresh: Probe
) -> list[Run]:
    """The runs of a question's checks, without the points that a shortcut would earn.

    `afresh` uses a new worker for each case, so that random generators start from the same state.
    """
    paired = list(zip(question.checks, runs, strict=True))
    constant = [run.trials[0] for run in runs if run.trials and is_constant(run.trials)]
    # A kit cannot see hidden cases or ask the reference, and must still give the server's verdicts.
    everywhere = any(trial.visible for trial in constant)
    at_stake = any(run.share and not in_kit(check) for check, run in paired)
    trials = runs[0].trials if runs else ()  # a kit may have no check of this question
    if not constant and not (at_stake and _ignores_values(key, question, trials, probe, afresh)):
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


def _ignores_values(
    key: Key, question: Question, trials: tuple[Trial, ...], probe: Probe, afresh: Probe
) -> bool:
    """Whether wrong answers stay as they are when other numbers fill inputs of the same shapes."""
    if all(trial.passed for trial in trials) or not trials[0].main:
        return False
    trials = trials[:_PROBES]
    if any(trial.failure or isinstance(trial.call.value, Handle) for trial in trials):
        return False
    is_random = _is_random(key, question, trials, probe)
    ask, unmoved = afresh if is_random else probe, 0
    for trial in trials:
        assert isinstance(trial.check, CaseCheck) and trial.case
        changes: dict[str, Change] = {"scrambled": _scrambled, "shrunk": _shrunk}
        if is_random:  # `is_constant` could not judge it, whatever its arguments are
            changes["swapped"] = _data_of(key.cases(question, trial.check)[trial.index - 1])
        if case := _other_values(key, question, trial, changes):
            first = afresh(trial.check, trial.case) if is_random else trial
            again = ask(trial.check, case)
            if again.failure or not _same(again.call.value, first.call.value):
                return False
            unmoved += 1
    return unmoved >= 2


def _is_random(key: Key, question: Question, trials: tuple[Trial, ...], probe: Probe) -> bool:
    """Whether a case that is asked again gets another answer, as it does not from the reference."""
    for trial in trials:
        assert isinstance(trial.check, CaseCheck) and trial.case
        if (again := probe(trial.check, trial.case)).failure:
            return False
        if not _same(again.call.value, trial.call.value):
            return not any(_other_values(key, question, t, {"again": tuple}) for t in trials)
    return False


def _other_values(
    key: Key, question: Question, trial: Trial, changes: dict[str, Change]
) -> Case | None:
    """The trial's case once changed, if the reference accepts it and answers differently."""
    assert isinstance(trial.check, CaseCheck) and trial.case
    for name, change in changes.items():
        case = key.altered(question, trial.check, trial.index, name, change)
        if case and not _same(case.answer, trial.case.answer):
            return case
    return None


def _data_of(other: Case) -> Change:
    """Another case's arguments, apart from sizes, seeds, generators and keywords."""
    kept = (int, np.integer, np.random.Generator, np.random.RandomState, dict)
    return lambda args: tuple(
        own if isinstance(own, kept) else new for own, new in zip(args, other.arrays, strict=True)
    )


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
