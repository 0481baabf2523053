"""Time limits, kept from outside the worker so that nothing it does can lift them.

The limit is on CPU time, so a busy machine does not change a score. Time spent asleep counts
separately against the same limit, and a generous wall-clock backstop covers everything else.
"""

import contextlib
import io
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator

from mlgrade.sandbox import family

_TICK = 0.05
# Elsewhere another process's CPU time is out of reach, and the backstop is the only limit.
_BACKSTOP = 15 if sys.platform == "linux" else 3


class Watch:
    """The budget of one worker."""

    def __init__(self, pid: int, stop: Callable[[], None], has_family: bool = False) -> None:
        """With `has_family`, the budget is for all the processes of the worker's group."""
        self.exceeded = ""
        self._pid, self._stop = pid, stop
        self._has_family = has_family and sys.platform == "linux"
        self._lock = threading.Lock()
        self._waiting = self._over = False
        self.allow(60.0, float("inf"))

    def allow(self, seconds: float, deadline: float) -> None:
        with self._lock:
            self.seconds, self._deadline = seconds, deadline
            self._began, self._cpu_before = time.monotonic(), self._cpu()
            self._asleep = self._served = 0.0

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        """The grader is waiting for the worker."""
        before, self._waiting = self._waiting, True
        try:
            yield
        finally:
            self._waiting = before

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        """The grader is answering a callback, at the worker's expense."""
        self._waiting, start = False, time.thread_time()
        try:
            yield
        finally:
            self._waiting = True
            self._served += time.thread_time() - start

    def end(self) -> None:
        """After this the worker is never signalled, so its process id may be released."""
        with self._lock:
            self._over = True

    def look(self, elapsed: float) -> None:
        with self._lock:
            if self._over or self.exceeded:
                return
            if self._waiting and self._sleeping():
                self._asleep += elapsed
            self.exceeded = self._verdict()
            if self.exceeded:
                self._stop()

    def _verdict(self) -> str:
        now = time.monotonic()
        if self._cpu() - self._cpu_before + self._served > self.seconds:
            return f"it ran for more than {self.seconds:g} s of CPU time"
        if self._has_family and len(family.members(self._pid)) > family.MAX_PROCESSES:
            return f"it started more than {family.MAX_PROCESSES} processes"
        if not self._waiting:
            return ""
        if self._asleep > self.seconds:
            return f"it slept or waited for more than {self.seconds:g} s"
        if now - self._began > _BACKSTOP * self.seconds:
            return f"it took more than {_BACKSTOP * self.seconds:g} s"
        if now > self._deadline:
            return "it used up its share of the time allowed for the whole submission"
        return ""

    def _cpu(self) -> float:
        if sys.platform != "linux":
            return 0.0
        if self._has_family:
            return family.cpu_seconds(family.members(self._pid))
        try:  # the clock id that clock_getcpuclockid(3) would give
            return time.clock_gettime((~self._pid << 3) | 2)
        except OSError:
            return 0.0

    def _sleeping(self) -> bool:
        """Whether no thread of the worker is running or waiting for its turn to run."""
        if self._has_family and any(each[0] in b"RD" for each in family.members(self._pid)):
            return False
        try:
            for thread in os.listdir(f"/proc/{self._pid}/task"):
                # Not `open`, which a test suite may have replaced with a mock.
                with io.FileIO(f"/proc/{self._pid}/task/{thread}/stat") as stat:
                    if stat.readall().rpartition(b") ")[2][:1] in (b"R", b"D"):
                        return False
        except OSError:
            return False
        return True


class Watchdog(threading.Thread):
    """Looks at the current worker's budget a few times a second."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.watch: Watch | None = None
        self.finished = threading.Event()

    def run(self) -> None:
        while not self.finished.wait(_TICK):
            if watch := self.watch:
                watch.look(_TICK)
