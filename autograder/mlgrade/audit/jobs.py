"""Runs jobs in forked copies of this process: on every core, and unharmed if one crashes."""

import contextlib
import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

T = TypeVar("T")
_MOST_PROCESSES = 8


def run_all(jobs: Sequence[tuple[Callable[[], T], float]]) -> list[T | None]:
    """Each job's result, or None if it crashed or overran the CPU seconds that come with it."""
    if sys.platform != "linux":  # no fork, or no safe one
        return [job() for job, _ in jobs]
    results: list[T | None] = [None] * len(jobs)
    waiting = list(reversed(range(len(jobs))))
    processes: dict[Any, BaseProcess] = {}
    busy: dict[Any, int] = {}
    idle: list[Connection] = []
    cores = min(len(os.sched_getaffinity(0)), _MOST_PROCESSES)
    try:
        while waiting or busy:
            while waiting and len(busy) < cores:
                link = idle.pop() if idle else _start(jobs, processes)
                busy[link] = waiting.pop()
                link.send(busy[link])
            ready: list[Any] = wait(list(busy))
            for link in ready:
                index = busy.pop(link)
                with contextlib.suppress(EOFError, ConnectionError):
                    results[index], error = link.recv()
                    if error:
                        raise error
                    idle.append(link)
    finally:
        for link, process in processes.items():
            process.kill()
            process.join()
            link.close()
    return results


def _start(jobs: Sequence[tuple[Any, float]], processes: dict[Any, BaseProcess]) -> Connection:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(
        target=_serve, args=(jobs, theirs, [ours, *processes])
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # a job shares no lock with a thread
        process.start()
    theirs.close()
    processes[ours] = process
    return ours


def _serve(
    jobs: Sequence[tuple[Any, float]], link: Connection, inherited: list[Connection]
) -> None:
    for other in inherited:  # or this process would not notice that its parent has gone
        other.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for fatal in (signal.SIGPROF, signal.SIGALRM, signal.SIGTERM):
        signal.signal(fatal, signal.SIG_DFL)
    reply: tuple[Any, Exception | None]
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            job, seconds = jobs[link.recv()]
            # These end the process, so they work on code that catches or never sees an exception.
            signal.setitimer(signal.ITIMER_PROF, seconds)
            signal.setitimer(signal.ITIMER_REAL, 20 * seconds)
            try:
                reply = (job(), None)
            except Exception as error:
                reply = (None, error)
            signal.setitimer(signal.ITIMER_REAL, 0)
            link.send(reply)
