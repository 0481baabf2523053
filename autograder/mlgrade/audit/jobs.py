"""Runs the audit's jobs in other processes: on every core, and unharmed if one crashes or hangs."""

import contextlib
import faulthandler
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from mlgrade import parallel
from mlgrade.assignment.load import load
from mlgrade.assignment.model import Question
from mlgrade.runners.authored.key import Key

_MOST_PROCESSES = 8
_START_SECONDS = 120  # for a spawned process to open the assignment


class Job(Struct, frozen=True, eq=False):
    """Something to try on one question. `run` is pickled, and is given the key and the question."""

    question: str
    run: Callable[[Key, Question], Any]
    cpu_seconds: float


def run_all(key: Key, jobs: Sequence[Job]) -> list[Any]:
    """Each job's result, or None if it crashed or overran its time."""
    setup = partial(_auditor, key if parallel.forks() else (key.assignment.folder, key.secret))
    processes = min(parallel.usable_cores(), _MOST_PROCESSES)
    finished = parallel.run_jobs(setup, jobs, lambda job: _START_SECONDS + _clock(job), processes)
    results = {}
    with contextlib.closing(finished):
        for job, result in finished:
            if not isinstance(result, parallel.Failed):
                results[job] = result
            elif result.traceback:
                raise RuntimeError(f"The audit of {job.question} failed.\n{result.traceback}")
    return [results.get(job) for job in jobs]


def _clock(job: Job) -> float:
    """Its seconds on the clock. Where CPU time cannot be limited, these are the only limit."""
    return job.cpu_seconds * (20 if hasattr(signal, "setitimer") else 2)


@contextlib.contextmanager
def _auditor(source: Key | tuple[Path, str | None]) -> Iterator[Callable[[Job], Any]]:
    """A forked process has the key already. A spawned one opens the folder with the secret."""
    with contextlib.redirect_stdout(sys.stderr), open(os.devnull, "wb") as nowhere:
        key = source if isinstance(source, Key) else Key(load(source[0], variants=True), source[1])
        questions = {question.name: question for question in key.assignment.questions}

        def run(job: Job) -> Any:
            # Both end the process, so they work on code that catches or never sees an exception,
            # and also once the audit itself has been killed.
            faulthandler.dump_traceback_later(_clock(job), exit=True, file=nowhere)
            if hasattr(signal, "setitimer"):
                signal.signal(signal.SIGPROF, signal.SIG_DFL)
                signal.setitimer(signal.ITIMER_PROF, job.cpu_seconds)
            try:
                return job.run(key, questions[job.question])
            finally:
                faulthandler.cancel_dump_traceback_later()

        yield run
