"""A snapshot: a confined process that has loaded a submission, and forks workers from there.

It has run the student's code, so the grader believes nothing that it says, and waits only briefly.
"""

import contextlib
import gc
import os
import random
import signal
import socket
import stat
import struct
from collections.abc import Callable

from mlgrade.sandbox import folder

# What the grader can ask of the template while a worker or a snapshot runs.
END, ALLOW_FORK = "e", "f"
_NUMBER = struct.Struct("i")
_PATIENCE_SECONDS = 2.0


def fork_workers(
    control: socket.socket, home: str, fork: Callable[[], int], clean: Callable[[], bool]
) -> int:
    """In the snapshot: fork on each request. It returns in each worker, with its connection."""
    from mlgrade.sandbox import privileges

    # A fork has no threads, so a pool that the student's code has started would never answer.
    if os.stat("/proc/self/task").st_nlink > 3:
        os._exit(0)
    files, offsets, draws = folder.listing(home), _offsets(), random.getstate()
    gc.freeze()  # a collection would copy every page that the forks share
    while links := socket.recv_fds(control, 1, 1)[1]:
        if (pid := fork()) == 0:
            control.close()
            privileges.die_with_parent()
            random.setstate(draws)  # which Python reseeds in every fork
            os.write(links[0], _NUMBER.pack(os.getpid()))
            return links[0]
        os.close(links[0])
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        for descriptor, offset in offsets.items():
            os.lseek(descriptor, offset, os.SEEK_SET)
        intact = clean() and folder.tidy(home, files)
        control.sendall(_NUMBER.pack(status) + _NUMBER.pack(intact))
    os._exit(0)


def _offsets() -> dict[int, int]:
    """How far each open file has been read. Forks share that."""
    offsets = {}
    for descriptor in range(3, 64):
        with contextlib.suppress(OSError):
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                offsets[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return offsets


class Snapshot:
    """The grader's end. The snapshot and its workers are one process group."""

    def __init__(self, control: socket.socket, pid: int) -> None:
        self._control, self.pid = control, pid
        self.has_worker = False  # one whose exit status has yet to be read
        self._intact = True

    def settle(self) -> bool:
        """Wait for the last worker. True if it left what had been loaded as it was."""
        if self.has_worker:
            self.wait()
        return self._intact

    def fork(self) -> tuple[socket.socket, int] | None:
        """A new worker's connection and process id, unless the snapshot fails to make one."""
        link, theirs = socket.socketpair()
        with contextlib.suppress(OSError):
            with theirs:
                socket.send_fds(self._control, [b"+"], [theirs.fileno()])
            pid = _receive(link)
            if pid > 0 and pid != self.pid and os.getpgid(pid) == self.pid:
                self.has_worker = True
                return link, pid
        link.close()
        return None

    def wait(self) -> int:
        """The exit status of the worker, whose connection has been closed."""
        self.has_worker = False
        try:
            status, self._intact = _receive(self._control), _receive(self._control) == 1
        except OSError:
            status, self._intact = -signal.SIGKILL, False
        return status if -signal.NSIG < status < 256 else -signal.SIGKILL

    def close(self) -> None:
        """Let go of it. The template ends its processes."""
        self._control.close()


def _receive(connection: socket.socket) -> int:
    connection.settimeout(_PATIENCE_SECONDS)
    data = connection.recv(_NUMBER.size)
    connection.settimeout(None)
    if len(data) < _NUMBER.size:
        raise ConnectionError
    number: int = _NUMBER.unpack(data)[0]
    return number
