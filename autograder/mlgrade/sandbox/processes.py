"""Starts and ends worker processes.

On Linux a template process imports numpy once and forks a worker on request. Elsewhere, or with
MLGRADE_WORKER=spawn, that process is itself the worker.

This module does not import numpy: start a Sandbox first, and the two imports overlap.
"""

import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from typing import NamedTuple

from mlgrade.errors import StaffError
from mlgrade.sandbox import launch, scratch
from mlgrade.sandbox.watch import Watch, Watchdog

LAYERS = ("rlimits", "uid", "landlock", "seccomp")


class SandboxError(Exception):
    """The machinery failed. That is never the student's fault."""


class Process(NamedTuple):
    incoming: int
    outgoing: int
    watch: Watch


class Sandbox:
    """Runs one worker at a time, each in a folder that starts empty."""

    def __init__(self, *, pristine: bool = False) -> None:
        """`pristine` says that this process can be the template's origin: see `launch.fork`."""
        self.spawns = _spawns()
        self._wanted = _setting("MLGRADE_CONFINE", *LAYERS, "none") or list(LAYERS)
        self.memory_mb, self._settings = 512, "512"
        self._layers: tuple[str, ...] | None = None
        self._folder = tempfile.mkdtemp(prefix="mlgrade-")
        self._current: Process | None = None
        self._link: socket.socket | None = None
        self._unread = 0  # replies that the template still owes
        self._watchdog: Watchdog | None = None
        self._child: subprocess.Popen[bytes] | None = None
        self._launch(pristine=pristine)

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def configure(self, memory_mb: int, hidden: tuple[str, ...] = ()) -> None:
        """Begin a submission: its memory limit, and more packages that it must not read."""
        self.finish()
        self.memory_mb, self._settings = memory_mb, " ".join([str(memory_mb), *hidden])

    @property
    def layers(self) -> tuple[str, ...]:
        """The layers of confinement that were tried on this machine, and worked."""
        if self._layers is None:
            self._greet()
        return self._layers or ()

    def start(self) -> Process:
        if self._current:  # a spawned worker that was kept for reuse
            return self._current
        if not self._watchdog:  # only now, because not even an unstarted thread survives a fork
            self._watchdog = Watchdog()
            self._watchdog.start()
        if self._has_stopped():
            self._stop_child()
            self._launch()
        self._greet()
        if self.spawns:
            assert self._child
            self._write(self._settings)
            self._read()
            pid, incoming, outgoing = self._child.pid, self._incoming, self._outgoing
        else:
            self._link, theirs = socket.socketpair()
            with theirs:
                socket.send_fds(self._control, [f"{self._settings}\n".encode()], [theirs.fileno()])
            incoming = outgoing = self._link.fileno()
            pid = int(self._read())
            if os.read(incoming, 1) != b"+":
                self.finish()
                raise SandboxError("a worker could not be confined")
        watch = self._watchdog.watch = Watch(pid, lambda: self._interrupt(pid))
        self._current = Process(incoming, outgoing, watch)
        return self._current

    def finish(self, *, reusable: bool = False) -> None:
        """End the current worker without waiting for it."""
        if self.spawns and reusable:
            return
        if self._current:
            self._current.watch.end()
        if self.spawns and self._current:
            self._stop_child()
            scratch.empty(self._folder)
        elif self._link:
            with contextlib.suppress(OSError):
                self._write("end")
            self._unread += 1
            self._link.close()
        self._current = self._link = None

    def ending(self, *, patient: bool) -> str:
        """End the current worker, and say how it ended. `patient` lets a dying one finish."""
        if self.spawns and (child := self._child):
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(0.5 if patient else 0)
            self.finish()
            return _describe(child.returncode)
        self.finish()
        self._unread -= 1
        return _describe(int(self._read()))

    def close(self) -> None:
        self.finish()
        self._stop_child()
        scratch.remove(self._folder)
        if self._watchdog:
            self._watchdog.finished.set()
            self._watchdog.join()

    def hand_over(self) -> None:
        """Leave an unused sandbox to a process that has just been forked from this one."""
        self._control.close()

    def _has_stopped(self) -> bool:
        if not self._launched or self.spawns:
            return not self._child or self._child.poll() is not None
        # After a hand-over the template is not this process's child, so ask the connection.
        poller = select.poll()
        poller.register(self._control, select.POLLHUP)
        return bool(poller.poll(0))

    def _launch(self, *, pristine: bool = False) -> None:
        arguments = ["spawn" if self.spawns else "fork", self._folder, ",".join(self._wanted)]
        self._greeted, self._unread, self._launched = False, 0, True
        if sys.platform == "win32":
            self._child = launch.execute(arguments, self._folder, subprocess.PIPE)
            self._incoming, self._outgoing = self._child.stdout.fileno(), self._child.stdin.fileno()
            return
        self._control, theirs = socket.socketpair()
        self._incoming = self._outgoing = self._control.fileno()
        with theirs:
            if pristine:
                launch.fork(arguments, self._folder, theirs.fileno())
            else:
                self._child = launch.execute(arguments, self._folder, theirs.fileno())

    def _greet(self) -> None:
        if not self._greeted:
            self._layers, self._greeted = tuple(self._read().split()), True

    def _write(self, line: str) -> None:
        os.write(self._outgoing, f"{line}\n".encode())

    def _read(self) -> str:
        """The template's reply to the last request. Each reply is 64 bytes."""
        wanted, data = 64 * (self._unread + 1), b""
        while len(data) < wanted:
            try:
                chunk = os.read(self._incoming, wanted - len(data))
            except OSError:
                chunk = b""
            if not chunk:
                self._stop_child()
                raise SandboxError("the process that starts workers has stopped")
            data += chunk
        self._unread = 0
        return data[-64:].decode().strip()

    def _interrupt(self, pid: int) -> None:
        """Called by the watchdog: end the worker, and wake the grader if it waits for it."""
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                os.kill(pid, signal.SIGTERM)
            else:
                os.kill(pid, signal.SIGKILL)
                (self._link or self._control).shutdown(socket.SHUT_RDWR)

    def _stop_child(self) -> None:
        if not self._launched:
            return
        child, self._child, self._launched = self._child, None, False
        if sys.platform == "win32":
            child.kill()
            child.communicate()
            return
        with self._control, contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)
            while not self.spawns and self._control.recv(4096):  # until the template has tidied up
                pass
        if not child:
            return
        if self.spawns and child.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        if self.spawns and os.geteuid() == 0:
            scratch.sweep(scratch.worker_uid(child.pid), self._folder)


def start_ahead() -> Sandbox | None:
    """A pristine process's sandbox, to hand over. None if the settings rule that out."""
    with contextlib.suppress(StaffError):
        return None if _spawns() else Sandbox(pristine=True)
    return None


def _spawns() -> bool:
    return sys.platform != "linux" or _setting("MLGRADE_WORKER", "fork", "spawn") == ["spawn"]


def _setting(name: str, *allowed: str) -> list[str]:
    chosen = os.environ.get(name, "").replace(",", " ").split()
    if unknown := [word for word in chosen if word not in allowed]:
        raise StaffError(f"{name} holds '{unknown[0]}'; it takes {', '.join(allowed)}.")
    return chosen


def _describe(status: int) -> str:
    if status >= 0:
        return f"it ended its own process, with exit status {status}"
    if sys.platform != "win32" and -status == signal.SIGKILL:
        return "its process was killed, or it closed its connection to the grader"
    return f"its process crashed ({signal.strsignal(-status) or f'signal {-status}'})"
