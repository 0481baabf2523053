"""What follows when a call breaks a rule of the exercise. `sandbox/rules.py` does the watching."""

from collections.abc import Sequence

from mlgrade.assignment.model import CaseCheck, Question
from mlgrade.grading.trials import Trial
from mlgrade.runners.authored.checks import Run
from mlgrade.sandbox.rules import LOOP


def withhold_from_loops(question: Question, runs: list[Run]) -> list[Run]:
    """A rule against loops that has no points of its own is a condition for all the others."""
    for check, run in zip(question.checks, runs, strict=True):
        condition = isinstance(check, CaseCheck) and check.no_loops and not check.points
        looped = any(t.failure and t.failure.id in (LOOP, "time_limit") for t in run.trials)
        if condition and looped:
            reason = f"This does not count until '{check.title}' passes."
            return [Run(0.0, r.trials, withheld=reason) if r.share else r for r in runs]
    return runs


def to_diagnose(trials: Sequence[Trial]) -> Sequence[Trial]:
    """Wrong answers come first: a loop is named only where nothing else failed."""
    others = [t for t in trials if not (t.failure and t.failure.id == LOOP)]
    return trials if all(trial.passed for trial in others) else others
