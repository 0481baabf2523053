"""Grades in a child process, so that results are written whatever becomes of the grader."""

import contextlib
import json
import os
import select
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import msgspec

from mlgrade.model.report import Report

_PR_SET_CHILD_SUBREAPER = 36
_TIDY_SECONDS = 0.3


class Failed(Exception):
    """The grader gave no report. That is never the student's fault."""


def supervise(grade: Callable[[], Report], meanwhile: Callable[[], None], end: float) -> Report:
    """The report, by `end` on the monotonic clock. Every process below this one has then ended."""
    _adopt_orphans()
    reader, writer = os.pipe()
    sys.stdout.flush()
    pid = os.fork()
    if pid == 0:
        os.close(reader)
        _send(grade, writer)
    os.close(writer)
    try:
        meanwhile()
        data = _receive(reader, end)
    finally:
        os.close(reader)
        os.kill(pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        _end_orphans()
    if data.endswith(b"\n"):
        return msgspec.convert(json.loads(data), Report)
    if time.monotonic() >= end:
        raise Failed("it did not finish in time")
    if status == -signal.SIGKILL:
        raise Failed("it was killed, perhaps for want of memory")
    raise Failed(f"it ended with status {status}")


def _send(grade: Callable[[], Report], writer: int) -> NoReturn:
    status = 1
    try:
        with contextlib.suppress(OSError):  # when memory runs out, the supervisor is the last to go
            Path("/proc/self/oom_score_adj").write_text("500", encoding="ascii")
        # Unlike msgspec's JSON, the standard library's carries NaN and lone surrogates.
        data = f"{json.dumps(msgspec.to_builtins(grade()))}\n".encode()
        sys.stdout.flush()
        while data:
            data = data[os.write(writer, data) :]
        status = 0
    except BaseException:
        import traceback

        traceback.print_exc()
    finally:
        os._exit(status)


def _receive(reader: int, end: float) -> bytes:
    data = b""
    while not data.endswith(b"\n") and (left := end - time.monotonic()) > 0:
        if select.select([reader], [], [], min(left, 3600))[0]:
            if not (chunk := os.read(reader, 1 << 20)):
                break
            data += chunk
    return data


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
