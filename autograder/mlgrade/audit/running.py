"""Tries one of staff's functions against checks, in this process."""

import inspect
import re
import time
import warnings
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from mlgrade.assignment.model import (
    Assignment,
    CaseCheck,
    Check,
    Function,
    PropertyCheck,
    Question,
    UnchangedCheck,
    in_kit,
)
from mlgrade.audit.record import Finding, failure
from mlgrade.errors import blame
from mlgrade.expectations.basic import margins
from mlgrade.grading import feedback
from mlgrade.grading.deadlines import NEVER
from mlgrade.grading.trials import Trial
from mlgrade.model.outcome import Outcome
from mlgrade.runners.authored.checks import run_property
from mlgrade.runners.authored.judging import try_case
from mlgrade.runners.authored.key import Fault, Key
from mlgrade.sandbox.local import Local


class Tryout(Struct, frozen=True):
    """What one check made of one function."""

    problem: str = ""  # empty for a pass
    judged: bool = False  # whether it turned down an answer, as opposed to getting none
    fault: bool = False  # whether the problem is the check's own
    seconds: float = 0.0
    tolerance: float = 0.0  # the largest share of a tolerance that was used


class _Timed(Local):
    spent = 0.0

    def request(self, *request: Any) -> Outcome:
        before, start = self.spent, time.thread_time()
        try:
            return super().request(*request)
        finally:
            self.spent = before + time.thread_time() - start


def calling_checks(question: Question) -> list[CaseCheck | PropertyCheck]:
    return [check for check in question.checks if not isinstance(check, UnchangedCheck)]


def varies(check: Check) -> bool:
    """Whether its inputs depend on the course secret."""
    drawn = isinstance(check, CaseCheck) and callable(check.inputs) and not in_kit(check)
    return drawn or isinstance(check, PropertyCheck)


def other_keys(assignment: Assignment, count: int) -> list[Key]:
    return [Key(assignment, f"audit {number}") for number in range(1, count + 1)]


def try_check(
    key: Key,
    question: Question,
    check: CaseCheck | PropertyCheck,
    function: Function | None,
    seconds: float | None = None,
) -> Tryout:
    """Run one check as far as its first failing case."""
    worker = _Timed(key.names(question, function), used=key.names_used(question))
    worker.allow(seconds or question.seconds, NEVER)
    used: list[float] = []
    token = margins.set(used)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            problem, judged = _first_problem(key, question, check, worker)
    except Fault as error:
        return Tryout(str(error), fault=True)
    except (Exception, SystemExit) as error:
        return Tryout(blame(error, key.assignment.folder), fault=True)
    finally:
        margins.reset(token)
    return Tryout(problem, judged, seconds=worker.spent, tolerance=max(used, default=0.0))


def _first_problem(
    key: Key, question: Question, check: CaseCheck | PropertyCheck, worker: Local
) -> tuple[str, bool]:
    if isinstance(check, PropertyCheck):
        run = run_property(key, question, check, worker)
        return ("", False) if run.share == 1 else _problem(question, run.trials[0])
    guarded = in_kit(check) and any(isinstance(c, UnchangedCheck) for c in question.checks)
    for index, case in enumerate(key.cases(question, check)):
        trial = try_case(worker, question, check, index, case)
        if not trial.passed:
            return _problem(question, trial)
        if guarded and trial.call.changed:
            advice = "If that is allowed, give the question `in_place=True`."
            return f"It changes its argument {trial.call.changed[0]}. {advice}", False
    return "", False


def _problem(question: Question, trial: Trial) -> tuple[str, bool]:
    if trial.failure:
        text = feedback.describe(trial.failure, question.name, question.parameters, visible=True)
    else:
        text = str(trial.mismatch)
    called = feedback.shapes(trial.call.arguments)
    return f"{text}\nIt was called with {called}." if called else text, not trial.failure


def place(assignment: Assignment, question: Question, *functions: Any) -> str:
    """'checks.py, line 7': the first of `functions` that the author wrote, else the question."""
    for function in functions:
        function = function.func if isinstance(function, partial) else function
        members = vars(function).values() if inspect.isclass(function) else [function]
        for member in filter(inspect.isfunction, members):
            code = inspect.unwrap(member).__code__
            if (path := Path(code.co_filename)).is_relative_to(assignment.folder):
                file = path.relative_to(assignment.folder).as_posix()
                return f"{file}, line {code.co_firstlineno}"
    text = (assignment.folder / "checks.py").read_bytes()
    asked = re.search(rb"question\(\s*[\w.]*\b%b\b" % question.name.encode(), text)
    return (
        f"checks.py, line {len(text[: asked.start() + 1].splitlines())}" if asked else "checks.py"
    )


def named(assignment: Assignment, question: Question, check: Check) -> str:
    """The check's title and place, for a message."""
    parts = (getattr(check, part, None) for part in ("run", "inputs", "judge"))
    return f"'{check.title}' ({place(assignment, question, *parts)})"


def broken(assignment: Assignment, question: Question, check: Check, why: str) -> Finding:
    message = f"The check {named(assignment, question, check)} is broken."
    if isinstance(check, CaseCheck) and "the reference failed" in why:
        why += "\nIts `inputs` must give a tuple of arguments; a list of them is several cases."
    return failure("broken_check", question.name, message, why)
