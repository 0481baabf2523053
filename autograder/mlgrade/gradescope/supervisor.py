"""Grades in a child process, so that results are written whatever becomes of the grader."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from mlgrade import parallel
from mlgrade.errors import StaffError
from mlgrade.model.report import Report

_PR_SET_CHILD_SUBREAPER = 36
_TIDY_SECONDS = 0.3


class Failed(Exception):
    """The grader gave no report. That is never the student's fault."""


def supervise(grade: Callable[[], Report], meanwhile: Callable[[], None], end: float) -> Report:
    """The report, by `end` on the monotonic clock. Every process below this one has then ended."""

    def report(_: None) -> Report:
        with contextlib.suppress(OSError):  # when memory runs out, the supervisor is the last to go
            Path("/proc/self/oom_score_adj").write_text("500", encoding="ascii")
        # A malformed report must fail here, and not when the results are written.
        checked = msgspec.convert(msgspec.to_builtins(grade()), Report)
        sys.stdout.flush()
        return checked

    _adopt_orphans()
    grader = parallel.Process(lambda: contextlib.nullcontext(report), fork=True)
    try:
        grader.begin(None, end - time.monotonic())
        meanwhile()
        result = grader.result()
    except StaffError as error:
        raise Failed(str(error)) from None
    finally:
        parallel.stop([grader])
        _end_orphans()
    if isinstance(result, parallel.Failed):
        print(result.traceback, end="", file=sys.stderr)
        raise Failed(result.reason)
    return result


def _adopt_orphans() -> None:
    """A process whose parent ends becomes this one's child, even from a session of its own."""
    if sys.platform == "linux":
        from mlgrade.sandbox.privileges import prctl

        with contextlib.suppress(OSError):
            prctl(_PR_SET_CHILD_SUBREAPER, 1)


def _end_orphans() -> None:
    # The sandbox ends its worker and removes its folder once it sees that the grader has gone.
    patience = time.monotonic() + _TIDY_SECONDS
    with contextlib.suppress(ChildProcessError):
        while time.monotonic() < patience + 1:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            if time.monotonic() > patience:
                for child in _children():
                    os.kill(child, signal.SIGKILL)
            time.sleep(0.001)


def _children() -> list[int]:
    """Until it is waited for, a child keeps its id, so none of these can be a stranger's."""
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):
            if int(stat.read_bytes().rpartition(b") ")[2].split()[1]) == os.getpid():
                children.append(int(stat.parent.name))
    return children
