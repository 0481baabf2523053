"""Grades one question: its checks in order, in one worker for as long as that lives."""

import contextlib
import hashlib
import warnings
from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.model import (
    CaseCheck,
    Check,
    Question,
    UnchangedCheck,
    in_kit,
    score_is_shown,
)
from mlgrade.assignment.stages import arguments
from mlgrade.errors import blame
from mlgrade.expectations.values import labels, numbers, show
from mlgrade.grading.deadlines import NEVER
from mlgrade.grading.runner import BROKEN, QuestionRun, Verdict
from mlgrade.grading.trials import Case, Trial
from mlgrade.grading.work import Overrides, Part, Work
from mlgrade.model.outcome import LIMITS, Failure
from mlgrade.model.report import (
    Diagnosis,
    Flag,
)
from mlgrade.runners.authored.checks import Run, run_cases, run_property, why_beside
from mlgrade.runners.authored.judging import try_case
from mlgrade.runners.authored.key import Fault, Key
from mlgrade.runners.authored.planning import named_arguments, stages_for
from mlgrade.runners.authored.rules import to_diagnose, withhold_from_loops
from mlgrade.runners.authored.shortcuts import withhold_from_scaffold, withhold_from_shortcuts
from mlgrade.runners.authored.verdicts import verdict
from mlgrade.sandbox.worker import Worker
from mlgrade.values.codec import CodecError

_SLOW = ("time_limit", "memory_limit")


class Graded(Struct, frozen=True):
    """A question's verdicts, and the trials behind them."""

    run: QuestionRun
    trials: tuple[Trial, ...] = ()


class _Session:
    """Hands out the question's worker, and a new one after it has died."""

    def __init__(self, open_worker: Callable[[], Worker], deadline: float) -> None:
        self._open, self._deadline = open_worker, deadline
        self._worker: Worker | None = None
        self.reusable = True

    def worker(self, seconds: float) -> Worker:
        if not self._worker or self._worker.dead:
            self._worker = self._open()
        self._worker.allow(seconds, self._deadline)
        return self._worker

    def close(self) -> None:
        if self._worker:
            self._worker.close(reusable=self.reusable)
        self._worker = None


def grade_question(
    key: Key,
    question: Question,
    work: Work,
    *,
    overrides: Overrides | None = None,
    deadline: float = NEVER,
    explain: bool = True,
    shown: Sequence[Run] | None = None,
) -> Graded:
    """Without `explain` there is no diagnosis, which saves time and never changes the score.

    `shown` is what `run_visible` gave, if the visible checks have been run already.
    """
    if obstacle := work.obstacle(question):
        return _blocked(question, obstacle)
    part: Part = "all" if shown is None else "hidden"
    session = _Session(lambda: work.open(question, overrides or {}, deadline, part), deadline)

    def probe(check: CaseCheck, case: Case, *, by_name: bool = False) -> Trial:
        worker = session.worker(min(question.seconds, 1.0))
        if by_name:
            named = named_arguments(stages_for(question, check, case.args), case.args)
            case = replace(case, args=arguments(**named))
        return try_case(worker, question, check, 0, case)

    def afresh(check: CaseCheck, case: Case) -> Trial:
        session.close()
        return probe(check, case)

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # students' values overflow in the grader too
            runs = _run_checks(key, question, session, shown or (), len(question.checks))
            runs = withhold_from_shortcuts(key, question, runs, probe, afresh)
            runs = withhold_from_loops(question, runs)
            runs = withhold_from_scaffold(runs) if work.is_untouched(question) else runs
            trials = tuple(trial for run in runs for trial in run.trials)
            found: dict[str, Diagnosis] = {}
            if explain and any(run.share < 1 and not run.fault for run in runs):
                from mlgrade.diagnosis import diagnose

                found = diagnose(
                    key, question, to_diagnose(trials), lambda *a, **k: probe(*a, **k).passed
                )
            return _summarise(question, runs, trials, found)
    finally:
        session.close()


def run_visible(key: Key, question: Question, work: Work, deadline: float) -> list[Run]:
    """Run the visible checks alone, in a worker of their own."""
    if work.obstacle(question):
        return []
    count = sum(check.visibility == "visible" for check in question.checks)
    session = _Session(lambda: work.open(question, {}, deadline, "visible"), deadline)
    with contextlib.closing(session), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _run_checks(key, question, session, (), count)


def _run_checks(
    key: Key, question: Question, session: _Session, done: Sequence[Run], count: int
) -> list[Run]:
    runs = list(done)
    for check in question.checks[len(done) : count]:
        if limit := _reason_to_stop(runs):
            runs.append(Run(0.0, withheld=f"Not run, because an earlier check hit the {limit}."))
            continue
        session.reusable &= in_kit(check)
        if alone := bool(why_beside(key, question, check)):  # its worker sees no other check
            session.close()
        runs.append(run := _run_check(key, question, check, session, runs))
        if alone or run.fault or _failure_id(run) in LIMITS:  # it may have calls still under way
            session.reusable = False
            session.close()
    return runs


def _failure_id(run: Run) -> str:
    return failure.id if run.trials and (failure := run.trials[-1].failure) else ""


def _reason_to_stop(runs: list[Run]) -> str:
    """A function that has passed something may be stuck on one kind of input, so it gets two."""
    slow = [kind for run in runs if (kind := _failure_id(run)) in _SLOW]
    enough = 2 if slow and any(run.share for run in runs) else 1
    return slow[-1].replace("_", " ") if len(slow) >= enough else ""


def _run_check(
    key: Key, question: Question, check: Check, session: _Session, earlier: list[Run]
) -> Run:
    if isinstance(check, UnchangedCheck):
        changed = [name for run in earlier for t in run.trials for name in t.call.changed]
        if changed:
            return Run(0.0, withheld=f"Your function changed its argument {changed[0]}.")
        # Doing nothing leaves arguments unchanged too.
        withheld = "" if earlier[0].share else "This counts once the answers are right."
        return Run(earlier[0].share, withheld=withheld, fault=earlier[0].fault)
    try:
        worker = session.worker(question.seconds)
        if isinstance(check, CaseCheck):
            return run_cases(key, question, check, worker)
        return run_property(key, question, check, worker)
    except CodecError as error:
        return Run(0.0, fault=f"mlgrade could not move or compare a value: {error}")
    except Exception as error:
        if type(error).__name__ == "BdbQuit":
            raise
        fault = str(error) if isinstance(error, Fault) else blame(error, key.assignment.folder)
        return Run(0.0, fault=fault)


def _blocked(question: Question, obstacle: Failure) -> Graded:
    diagnosis = Diagnosis(obstacle.id, obstacle.message)
    runs = [Run(0.0, withheld=obstacle.message)] * len(question.checks)
    return _summarise(question, runs, (), {check.title: diagnosis for check in question.checks})


def _summarise(
    question: Question, runs: list[Run], trials: tuple[Trial, ...], found: dict[str, Diagnosis]
) -> Graded:
    verdicts: list[Verdict] = []
    name, flags = question.name, []
    for check, run in zip(question.checks, runs, strict=True):
        plotted = any(earlier.detail and earlier.detail.plot for earlier in verdicts)
        told = verdict(question, run, found.get(check.title), not plotted)
        verdicts.append(replace(told, detail=None) if score_is_shown(check) else told)
        if run.fault:
            message = f"{name}: the check '{check.title}' is broken."
            flags.append(Flag(BROKEN, message, name, holds=check.points > 0))
    odd = [t for t in trials if t.mismatch and t.mismatch.kind == "unusable"]
    if odd and not found:
        message = f"{name} returned something that a check could not work with."
        flags.append(Flag("unusable_result", message, name, holds=any(t.check.points for t in odd)))
    hidden = [trial.passed for trial in trials if trial.main and not trial.visible]
    if len(hidden) > 2 and not any(hidden) and runs[0].share:
        message = f"{name} is right on every public input and on no hidden one."
        flags.append(Flag("public_only", message, name, holds=False))
    summary = QuestionRun(
        name=name,
        verdicts=tuple(verdicts),
        flags=tuple(flags),
        entries=tuple(entry for run in runs if not run.withheld for entry in run.entries),
        behaviour=_digest(trials) if any(each.failure for each in verdicts) else "",
    )
    return Graded(summary, trials)


def _digest(trials: tuple[Trial, ...]) -> str:
    digest = hashlib.sha256()
    for trial in trials:
        digest.update(repr((trial.passed, trial.call.changed)).encode())
        digest.update(b"" if trial.passed else labels(trial.call.value).encode())
        if trial.failure:
            digest.update(repr((trial.failure.id, trial.failure.exceptions)).encode())
        elif not trial.passed and (array := numbers(trial.call.value)) is not None:
            scale = np.abs(array[np.isfinite(array)]).max(initial=0.0) or 1.0
            rounded = np.nan_to_num(np.round(array.ravel() / scale, 5), nan=2.0) + 0.0
            digest.update(f"{scale:.5g}".encode() + rounded.tobytes())
        elif not trial.passed:
            digest.update(ascii(show(trial.call.value)).encode())
    return digest.hexdigest()[:12]
