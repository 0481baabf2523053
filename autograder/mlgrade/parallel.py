"""Runs jobs in other processes, within a limit on time.

The standard pools give up on every job when one process dies. This one knows whose job it was.
Jobs and results are pickled, so these processes are for mlgrade's and staff's code alone.
"""

import contextlib
import gc
import math
import multiprocessing
import os
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, Generic, TypeVar

from msgspec import Struct

from mlgrade.errors import StaffError

J = TypeVar("J")
R = TypeVar("R")
# Entered once in each process. It gives the function that does a job. To be spawned it must pickle.
Setup = Callable[[], contextlib.AbstractContextManager[Callable[[J], R]]]


class Failed(Struct, frozen=True):
    """Why a job gave no result."""

    reason: str
    traceback: str = ""  # if it raised an exception


def forks() -> bool:
    """Whether processes are forked. Only Linux has a safe fork; the others spawn."""
    if "jax" in sys.modules:  # a copy would wait for ever on threads that it does not have
        return False
    return sys.platform == "linux" and os.environ.get("MLGRADE_WORKER") != "spawn"


def usable_cores() -> int:
    """How many processes can run at once."""
    if sys.platform != "linux":
        return min(os.cpu_count() or 1, 60)  # Windows cannot wait for more
    cores = len(os.sched_getaffinity(0))
    # A container sees every core of its host, whatever its share of them.
    with contextlib.suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_bytes().split())
        return min(cores, math.ceil(quota / period))
    return cores


class Process(Generic[J, R]):
    """A child process that does one job at a time. After a failure it is of no more use."""

    def __init__(self, setup: Setup[J, R], fork: bool, others: "Sequence[Process[J, R]]" = ()):
        context: Any = multiprocessing.get_context("fork" if fork else "spawn")
        self.pipe, theirs = context.Pipe()
        # A forked copy of this end would keep a child waiting after its parent has been killed.
        inherited = [process.pipe for process in (self, *others)] if fork else []
        self.child = context.Process(target=_serve, args=(setup, theirs, inherited))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # no job shares a thread's lock
            self.child.start()
        theirs.close()

    def begin(self, job: J, seconds: float) -> None:
        """Hand over a job, which has this long on the clock."""
        self.job, self.deadline = job, time.monotonic() + seconds
        with contextlib.suppress(OSError):  # `result` will find that it has died
            self.pipe.send(job)

    def seconds_left(self) -> float:
        """Until the job's deadline, but no more than the system can wait for."""
        return min(max(0.0, self.deadline - time.monotonic()), 2e6)

    def result(self) -> R | Failed:
        """Wait for the job. A StaffError is raised here too, as any other job would meet it."""
        try:
            if not self.pipe.poll(self.seconds_left()):
                return Failed("it did not finish in time")
            reply: R | Failed | StaffError = self.pipe.recv()
        except (EOFError, OSError):
            self.child.join(1)
            if self.child.exitcode == -9:
                return Failed("it was killed, perhaps for want of memory")
            return Failed(f"it ended with status {self.child.exitcode}")
        if isinstance(reply, StaffError):
            raise reply
        return reply


def stop(processes: Sequence[Process[J, R]], patience: float = 0) -> None:
    """End them. They have `patience` seconds in which to tidy up."""
    for process in processes:
        process.pipe.close()
        if patience and sys.platform != "win32":  # where this would kill it at once
            process.child.terminate()
    end = time.monotonic() + patience
    for process in processes:
        process.child.join(max(0.0, end - time.monotonic()))
        process.child.kill()
        process.child.join()


def run_jobs(
    setup: Setup[J, R],
    jobs: Iterable[J],
    seconds: Callable[[J], float],
    processes: int,
    *,
    tries: int = 1,
    patience: float = 0,
) -> Generator[tuple[J, R | Failed], None, None]:
    """Each job with its result, as they finish. A job that fails is tried in a new process.

    No process starts until there is a job for it, and closing the generator ends them all.
    """
    started: list[Process[J, R]] = []
    busy: dict[Process[J, R], int] = {}  # with the tries that its job has had

    def assign(job: J, process: Process[J, R] | None = None, tried: int = 0) -> None:
        if process is None:
            started.append(process := Process(setup, forks(), started))
        process.begin(job, seconds(job))
        busy[process] = tried + 1

    try:
        waiting = iter(jobs)
        upcoming = next(waiting, None)
        while upcoming is not None or busy:
            if upcoming is not None and len(busy) < processes:
                assign(upcoming)
                upcoming = next(waiting, None)
                continue
            oldest = min(busy, key=lambda each: each.deadline)
            ready = wait([each.pipe for each in busy], oldest.seconds_left())
            process = next((each for each in busy if each.pipe in ready), oldest)
            job, result, tried = process.job, process.result(), busy.pop(process)
            if isinstance(result, Failed):
                stop([process], patience)
                started.remove(process)
                if tried < tries:
                    assign(job, tried=tried)
                    continue
            elif upcoming is not None:
                assign(upcoming, process)
                upcoming = next(waiting, None)
            yield job, result
    finally:
        stop(started, patience)


def _reopen_files() -> None:
    """Forks share the position in an open file, such as an .npz that checks.py loads at its top.

    Reading it at the same time, they would get each other's bytes.
    """
    if sys.platform == "linux":
        import fcntl

        for path in Path("/proc/self/fd").glob("*"):
            with contextlib.suppress(OSError):
                shared = int(path.name)
                if (
                    path.is_file()
                    and fcntl.fcntl(shared, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
                ):
                    with path.open("rb", buffering=0) as own:
                        own.seek(os.lseek(shared, 0, os.SEEK_CUR))
                        os.dup2(own.fileno(), shared, os.get_inheritable(shared))


def _serve(setup: Setup[J, R], pipe: Any, inherited: list[Any]) -> None:
    working = False

    def interrupt(*_: object) -> None:
        """Never while the setup is half made or half removed: the closed pipe stops it then."""
        nonlocal working
        if working:
            working = False
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, lambda *_: None)  # the parent decides what Ctrl-C means
    signal.signal(signal.SIGTERM, interrupt)
    for end in inherited:
        end.close()
    _reopen_files()
    gc.freeze()  # a collection would copy every page that the fork shares
    with contextlib.suppress(KeyboardInterrupt, OSError), contextlib.ExitStack() as stack:
        try:
            do = stack.enter_context(setup())
            while True:
                job = pipe.recv()
                try:
                    working = True
                    result = do(job)
                finally:
                    working = False
                pipe.send(result)
        except StaffError as error:
            pipe.send(StaffError(str(error)))
        except Exception as error:  # if it is the pipe that has closed, nobody hears this
            pipe.send(Failed(ascii(error)[:300], traceback.format_exc()))
