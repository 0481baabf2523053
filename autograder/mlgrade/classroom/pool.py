"""Processes that grade one submission at a time, each with its own assignment and sandbox.

The standard pools give up on every job when one process dies. This one knows whose job it was.
"""

import contextlib
import gc
import math
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Generator, Iterator
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from mlgrade.errors import StaffError
from mlgrade.grading.grade import grade
from mlgrade.grading.runner import Opened
from mlgrade.model.report import Report
from mlgrade.runners.open_assignment import open_assignment
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import Files

_TRIES = 2
_SPARE_SECONDS = 120  # beyond a submission's own limit, after which the grader itself is stuck


class Job(Struct, frozen=True):
    students: tuple[str, ...]
    files: Files
    only: tuple[str, ...] | None = None


class _Reply(Struct, frozen=True):
    report: Report | None = None
    fault: str = ""
    staff_error: str = ""


class _Grader:
    """One process, and the job that it is working on."""

    def __init__(self, opened: Opened, name: str, others: "list[_Grader]") -> None:
        forks = sys.platform == "linux" and os.environ.get("MLGRADE_WORKER") != "spawn"
        context: Any = multiprocessing.get_context("fork" if forks else "spawn")
        self.pipe, theirs = context.Pipe()
        # A forked copy of this end would keep a grader waiting after the run has been killed.
        inherited = [grader.pipe for grader in (self, *others)] if forks else []
        self.process = context.Process(
            target=_serve, args=(theirs, opened if forks else name, inherited)
        )
        self.process.start()
        theirs.close()
        self._seconds = opened.assignment.config.limits.total_seconds + _SPARE_SECONDS

    def begin(self, job: Job, tries: int = 1) -> None:
        self.job, self.tries, self.deadline = job, tries, time.monotonic() + self._seconds
        with contextlib.suppress(OSError):  # `reply` will find that it has died
            self.pipe.send_bytes(msgspec.msgpack.encode(job))

    def reply(self) -> _Reply:
        try:
            if not self.pipe.poll():
                return _Reply(fault="its process stopped answering")
            return msgspec.msgpack.decode(self.pipe.recv_bytes(), type=_Reply)
        except (EOFError, OSError):
            return _Reply(fault="its process died")
        except msgspec.DecodeError as error:
            return _Reply(fault=f"its report is malformed: {error}")


def usable_cores() -> int:
    if sys.platform != "linux":
        return min(os.cpu_count() or 1, 60)  # Windows cannot wait for more
    cores = len(os.sched_getaffinity(0))
    # A container sees every core of its host, whatever its share of them.
    with contextlib.suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_bytes().split())
        return min(cores, math.ceil(quota / period))
    return cores


def grade_all(
    opened: Opened, name: str, jobs: Iterator[Job], processes: int
) -> Generator[tuple[Job, Report | str], None, None]:
    """Each job with its report, or with what went wrong twice. `name` opens the same assignment.

    No process starts until there is a job for it. Call it from a program without threads.
    """
    graders: list[_Grader] = []
    busy: dict[Any, _Grader] = {}

    def assign(job: Job, grader: _Grader | None = None, tries: int = 1) -> None:
        if grader is None:
            graders.append(grader := _Grader(opened, name, graders))
        grader.begin(job, tries)
        busy[grader.pipe] = grader

    try:
        upcoming = next(jobs, None)
        while upcoming or busy:
            if upcoming and len(busy) < processes:
                assign(upcoming)
                upcoming = next(jobs, None)
                continue
            oldest = min(busy.values(), key=lambda grader: grader.deadline)
            ready = wait(list(busy), max(0.0, oldest.deadline - time.monotonic()))
            grader = busy.pop(ready[0] if ready else oldest.pipe)
            job, reply = grader.job, grader.reply()
            if reply.staff_error:
                raise StaffError(reply.staff_error)
            if reply.report is None:
                _stop([grader])
                graders.remove(grader)
                if grader.tries < _TRIES:
                    assign(job, tries=grader.tries + 1)
                    continue
            elif upcoming:
                assign(upcoming, grader)
                upcoming = next(jobs, None)
            yield job, reply.report or reply.fault
    finally:
        _stop(graders)


def _stop(graders: list[_Grader]) -> None:
    for grader in graders:
        grader.pipe.close()
        grader.process.terminate()
    for grader in graders:
        grader.process.join(5)
        grader.process.kill()
        grader.process.join()


def _serve(pipe: Any, opened: Opened | str, inherited: list[Any]) -> None:
    stoppable = False

    def stop(*_: object) -> None:
        """Never while the sandbox is half made or half removed: the closed pipe stops it then."""
        nonlocal stoppable
        if stoppable:
            stoppable = False
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, lambda *_: None)  # the run decides what Ctrl-C means
    signal.signal(signal.SIGTERM, stop)
    for end in inherited:
        end.close()
    gc.freeze()  # a collection would copy every page that the fork shares
    with contextlib.suppress(KeyboardInterrupt, EOFError, OSError), contextlib.ExitStack() as stack:
        try:
            sandbox = stack.enter_context(Sandbox())
            opened = (
                stack.enter_context(open_assignment(opened)) if isinstance(opened, str) else opened
            )
            while True:
                job = msgspec.msgpack.decode(pipe.recv_bytes(), type=Job)
                try:
                    stoppable = True
                    report = grade(opened, job.files, sandbox, only=job.only)
                finally:
                    stoppable = False
                pipe.send_bytes(msgspec.msgpack.encode(_Reply(report)))
        except StaffError as error:
            reply = _Reply(staff_error=str(error))
        except Exception as error:
            reply = _Reply(fault=ascii(error)[:300])
        pipe.send_bytes(msgspec.msgpack.encode(reply))
