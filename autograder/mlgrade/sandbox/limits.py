"""Bounds on time and memory for trusted code that runs in this process on untrusted input."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator


class OutOfTime(BaseException):
    """Not an Exception, so that the code being timed does not catch it by accident."""


def address_space() -> int:
    """The bytes that this process has mapped. Linux only."""
    with open("/proc/self/statm", "rb") as statm:
        return int(statm.read().split()[0]) * os.sysconf("SC_PAGE_SIZE")


@contextlib.contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """Raise OutOfTime after this much CPU time, on a POSIX main thread. The outermost one rules."""
    if (
        sys.platform == "win32"
        or threading.current_thread() is not threading.main_thread()
        or signal.getitimer(signal.ITIMER_VIRTUAL)[0]
    ):
        yield
        return

    def expire(*_: object) -> None:
        raise OutOfTime(f"it ran for more than {seconds:g} s")

    previous = signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


@contextlib.contextmanager
def memory_limit(megabytes: int) -> Iterator[None]:
    """Make allocations beyond this much more memory raise MemoryError, on Linux."""
    if sys.platform != "linux":
        yield
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    wanted = address_space() + (megabytes << 20)
    if soft == resource.RLIM_INFINITY or wanted < soft:
        resource.setrlimit(resource.RLIMIT_AS, (wanted, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
