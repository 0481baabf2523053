"""Ends a test that waits for ever in the grader, where a limit on CPU time would never be met."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Iterator

from mlgrade.runners.suite.state import UNSUPPORTED, TestState

_TICK, _GRACE = 0.25, 1.0


class Waker(threading.Thread):
    """Sets off the alarm of `cpu_limit`. Once left, it ends the processes that tests have left."""

    def __init__(self, state: TestState) -> None:
        super().__init__(daemon=True)
        self._state, self._lock, self._over = state, threading.Lock(), threading.Event()
        self._deadline: float | None = None
        self._before = _children()

    def __enter__(self) -> "Waker":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self.join()
        for child in _children() - self._before:
            child.kill()
            child.join()

    @contextlib.contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        """For use within `cpu_limit`. The worker's own limits come first."""
        self._deadline = deadline + _GRACE
        try:
            yield
        finally:
            with self._lock:
                self._deadline = None

    def run(self) -> None:
        while not self._over.wait(_TICK) and sys.platform != "win32":
            with self._lock:
                if self._deadline is None or not callable(signal.getsignal(signal.SIGVTALRM)):
                    continue
                if self._state.failure and self._state.failure.id == UNSUPPORTED:
                    # Another of the test's threads has been stopped, and will never report.
                    self._deadline = min(self._deadline, time.monotonic() + _GRACE)
                if time.monotonic() > self._deadline:
                    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGVTALRM)


def _children() -> set:  # type: ignore[type-arg]
    loaded = sys.modules.get("multiprocessing")
    return set(loaded.active_children()) if loaded else set()
