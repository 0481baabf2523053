"""Bounds on time and memory for trusted code that runs in this process on untrusted input."""

import _thread
import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator

_TICK = 0.1  # code that has caught the exception gets it again this often


class OutOfTime(BaseException):
    """Not an Exception, so that the code being timed does not catch it by accident."""


def address_space() -> int:
    """The bytes that this process has mapped. Linux only."""
    with open("/proc/self/statm", "rb") as statm:
        return int(statm.read().split()[0]) * os.sysconf("SC_PAGE_SIZE")


def cpu_limit(seconds: float) -> contextlib.AbstractContextManager[None]:
    """Raise OutOfTime after this much CPU time, on the main thread. The outermost one rules."""
    if threading.current_thread() is not threading.main_thread():
        return contextlib.nullcontext()

    def expire(*_: object) -> None:
        raise OutOfTime(f"it ran for more than {seconds:g} s")

    return _timer(seconds, expire)


if sys.platform == "win32":
    _timing = threading.Lock()

    @contextlib.contextmanager
    def _timer(seconds: float, expire: Callable[..., None]) -> Iterator[None]:
        """Windows has no timer for CPU time, so a thread watches it and imitates a signal."""
        if _timing.locked():
            yield
            return
        end, done = time.process_time() + seconds, threading.Event()

        def interrupt(*_: object) -> None:
            if not done.is_set():
                expire()

        def watch() -> None:
            while not done.wait(_TICK):
                if time.process_time() > end:
                    _thread.interrupt_main(signal.SIGBREAK)

        with _timing:
            previous = signal.signal(signal.SIGBREAK, interrupt)
            (watcher := threading.Thread(target=watch, daemon=True)).start()
            try:
                yield
            finally:
                done.set()
                watcher.join()
                signal.signal(signal.SIGBREAK, previous)

else:

    @contextlib.contextmanager
    def _timer(seconds: float, expire: Callable[..., None]) -> Iterator[None]:
        if signal.getitimer(signal.ITIMER_VIRTUAL)[0]:
            yield
            return
        previous = signal.signal(signal.SIGVTALRM, expire)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, _TICK)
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
