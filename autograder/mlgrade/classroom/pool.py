"""Grades submissions in several processes, each with its own assignment and sandbox."""

import contextlib
from collections.abc import Callable, Generator, Iterator
from functools import partial

import msgspec
from msgspec import Struct

from mlgrade import parallel
from mlgrade.grading.grade import add_lines, grade
from mlgrade.grading.runner import Opened
from mlgrade.model.report import Report
from mlgrade.runners.open_assignment import open_assignment
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import Files

_SPARE_SECONDS = 120  # beyond a submission's own limit, after which the grader itself is stuck
_TIDY_SECONDS = 5  # for a grader that is stopped to remove its sandbox


class Job(Struct, frozen=True):
    """One submission, which may be a group's."""

    students: tuple[str, ...]
    files: Files
    only: tuple[str, ...] | None = None
    scored: Report | None = None  # if it has been graded, and now only its lines are wanted


def grade_all(
    opened: Opened, name: str, jobs: Iterator[Job], processes: int
) -> Generator[tuple[Job, Report | str], None, None]:
    """Each job with its report, or with what went wrong twice. `name` opens the same assignment.

    Call it from a program without threads.
    """
    setup = partial(_grader, opened if parallel.forks() else name)
    seconds = opened.assignment.config.limits.total_seconds + _SPARE_SECONDS
    finished = parallel.run_jobs(
        setup, jobs, lambda _: seconds, processes, tries=2, patience=_TIDY_SECONDS
    )
    with contextlib.closing(finished):
        for job, result in finished:
            yield job, result.reason if isinstance(result, parallel.Failed) else result


@contextlib.contextmanager
def _grader(source: Opened | str) -> Iterator[Callable[[Job], Report]]:
    opening = open_assignment(source) if isinstance(source, str) else contextlib.nullcontext(source)
    with Sandbox() as sandbox, opening as opened:

        def run(job: Job) -> Report:
            if job.scored:
                report = add_lines(opened, job.files, sandbox, job.scored)
            else:
                report = grade(opened, job.files, sandbox, only=job.only)
            # A report that cannot be stored must fail its own job, and not the whole run.
            return msgspec.msgpack.decode(msgspec.msgpack.encode(report), type=Report)

        yield run
