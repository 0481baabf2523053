"""Public checks in the student's own process, where prints and `breakpoint()` reach them."""

import os
import sys
import traceback
from collections import ChainMap
from collections.abc import Callable, Collection, Mapping
from typing import Any

from msgspec.structs import replace

from mlgrade.assignment.model import Question
from mlgrade.grading.deadlines import NEVER
from mlgrade.grading.grade import make_report, select
from mlgrade.grading.hints import with_hints
from mlgrade.grading.runner import Opened
from mlgrade.grading.work import Overrides, Part, obstacle
from mlgrade.kit.contents import load_here
from mlgrade.model.outcome import Failure
from mlgrade.model.plan import PlanError
from mlgrade.model.program import LoadResult
from mlgrade.model.report import Report
from mlgrade.sandbox.local import Local
from mlgrade.sandbox.worker import Worker
from mlgrade.submission import Submission

_ENGINE = os.path.dirname(os.path.dirname(__file__)) + os.sep


class _Live:
    visible_first = False

    def __init__(
        self, names: Callable[[Question], Mapping[str, Any]], submission: Submission | None
    ) -> None:
        self.errors: dict[str, list[BaseException]] = {}
        self._names, self._submission = names, submission

    def obstacle(self, question: Question) -> Failure | None:
        return obstacle(self._submission, question) if self._submission else None

    def is_untouched(self, question: Question) -> bool:
        return bool(self._submission and self._submission.is_untouched(question.scaffold))

    def open(self, question: Question, overrides: Overrides, deadline: float, part: Part) -> Worker:
        errors = self.errors.setdefault(question.name, [])
        variables = (question.name,) * question.variable
        return Local(self._names(question), interactive=True, errors=errors, variables=variables)


def check_names(opened: Opened, names: Mapping[str, Any], only: Collection[str] | None) -> Report:
    """Check the functions that a notebook has defined."""
    report = _check(opened, _Live(lambda question: names, None), only, None, None)
    return with_hints(report, opened.assignment.config.hints)


def debug(opened: Opened, submission: Submission, only: Collection[str] | None) -> Report:
    """Check the work on disk, loaded as the grader loads it."""
    loaded = load_here(submission)

    def names(question: Question) -> Mapping[str, Any]:
        homes = (stage.module for stage in reversed(question.stages) if stage.module)
        return ChainMap(*(vars(loaded.modules[home]) for home in homes))

    return _check(opened, _Live(names, submission), only, submission, loaded.result)


def _check(
    opened: Opened,
    work: _Live,
    only: Collection[str] | None,
    submission: Submission | None,
    loaded: LoadResult | None,
) -> Report:
    runs = opened.runner.run(work, replace(select(opened, only), end=NEVER))
    report = make_report(opened, runs, submission, loaded)
    for question in report.questions:
        errors = work.errors.get(question.name) if question.status == "failed" else None
        if errors and not isinstance(errors[0], NotImplementedError | PlanError):
            show_traceback(errors[0])
    return report


def show_traceback(error: BaseException) -> None:
    """Print the error's way through the student's code, without the checker's own lines."""
    frames = traceback.extract_tb(error.__traceback__)
    if own := [frame for frame in frames if not frame.filename.startswith(_ENGINE)]:
        lines = [*traceback.format_list(own), *traceback.format_exception_only(error)]
        sys.stdout.write(f"Traceback (most recent call last):\n{''.join(lines)}\n")
