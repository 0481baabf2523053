"""Starts and ends worker processes.

On Linux a template process imports the libraries once, and forks a worker on request. A worker
that has loaded a submission can stay on as a snapshot, and fork further workers from that state.
Elsewhere, or with MLGRADE_WORKER=spawn, each worker is a new interpreter.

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
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mlgrade.errors import StaffError
from mlgrade.sandbox import folder, launch, lifeline, scratch
from mlgrade.sandbox.snapshot import ALLOW_FORK, END, Snapshot
from mlgrade.sandbox.watch import Watch, Watchdog

LAYERS = ("rlimits", "uid", "landlock", "seccomp")


class SandboxError(Exception):
    """The machinery failed. That is never the student's fault."""


class Process(NamedTuple):
    """A running worker: its connection, and its time limits."""

    incoming: int
    outgoing: int
    watch: Watch


class Sandbox:
    """Runs one worker at a time, each in a folder that holds the submission's files."""

    def __init__(self, *, pristine: bool = False) -> None:
        """`pristine` says that this process can be the template's origin: see `launch.fork`."""
        self.spawns = _spawns()
        self._wanted = _setting("MLGRADE_CONFINE", *LAYERS, "none") or list(LAYERS)
        self.memory_mb, self._settings = 512, "512;;;"
        self._family = False
        self._files: Mapping[str, bytes] = {}
        self._listing: folder.Listing | None = None  # of the folder, once it holds those files
        self._snapshot: Snapshot | None = None
        self._layers: tuple[str, ...] | None = None
        self._folder = tempfile.mkdtemp(prefix="mlgrade-")
        if "uid" in self._wanted and (other := scratch.open_folder(self._folder)):
            scratch.remove(self._folder)
            self._folder = other
        self._current: Process | None = None
        self._link: socket.socket | None = None
        self._unread = 0  # replies that the template still owes
        self._watchdog: Watchdog | None = None
        self._child: subprocess.Popen[bytes] | None = None
        self._lifeline = contextlib.ExitStack()
        self._launch(pristine=pristine)

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def configure(
        self,
        files: Mapping[str, bytes],
        memory_mb: int,
        hidden: Iterable[str] = (),
        preload: Iterable[str] = (),
        family: bool = False,
    ) -> None:
        """Begin a submission: its files, its memory limit, more packages that it must not read,
        and the libraries to import ahead of it. With `family`, its workers may start processes."""
        self.finish()
        self.discard_snapshot()
        self._files, self._listing, self.memory_mb = files, None, memory_mb
        self._settings = f"{memory_mb};{' '.join(hidden)};{' '.join(preload)};{'+' * family}"
        self._family = family

    @property
    def layers(self) -> tuple[str, ...]:
        """The layers of confinement that were tried on this machine, and worked."""
        if self._layers is None:
            self._greet()
        return self._layers or ()

    def start(self, *, snapshot: bool = False) -> Process:
        """A new worker. With `snapshot`, `fork` can then copy it once it has been finished."""
        self.discard_snapshot()
        if self._current and folder.tidy(self._folder, self._listing or {}):
            return self._current  # a spawned worker that was kept for reuse
        self.finish()
        if not self._watchdog:  # only now, because not even an unstarted thread survives a fork
            self._watchdog = Watchdog()
            self._watchdog.start()
        if self._has_stopped():
            self._stop_child()
            self._launch()
        self._greet()
        self._read(0)  # so the last worker has gone, and cannot lead these writes astray
        if self._listing is None or not folder.tidy(self._folder, self._listing):
            self._listing = folder.fill(self._folder, self._files)
        if self.spawns:
            assert self._child
            self._lifeline.enter_context(lifeline.tied(self._child.pid, self._folder))
            self._write(self._settings)
            self._read()
            return self._watched(self._child.pid, self._child.pid, self._incoming, self._outgoing)
        pairs = [socket.socketpair() for _ in range(1 + snapshot)]
        socket.send_fds(self._control, [self._settings.encode()], [p[1].fileno() for p in pairs])
        for _, theirs in pairs:
            theirs.close()
        self._link, pid = pairs[0][0], int(self._read())
        if os.read(self._link.fileno(), 1) != b"+":
            self.finish()
            raise SandboxError("a worker could not be confined")
        self._snapshot = Snapshot(pairs[1][0], pid) if snapshot else None
        return self._watched(pid, pid, self._link.fileno(), self._link.fileno())

    def fork(self) -> Process | None:
        """A worker in the state that the snapshot has loaded. None if there is no usable one."""
        if not self._snapshot or not self._snapshot.settle():
            return None
        self._write(ALLOW_FORK)
        if not (forked := self._snapshot.fork()):
            return None
        self._link, pid = forked
        return self._watched(pid, self._snapshot.pid, self._link.fileno(), self._link.fileno())

    def finish(self, *, reusable: bool = False) -> None:
        """End the current worker without waiting for it."""
        if self.spawns and reusable:
            return
        if self._current:
            self._current.watch.end()
        if self.spawns and self._current:
            self._stop_child()
        elif self._link:
            self._link.close()
            if not self._snapshot:
                self._end_processes()
        self._current = self._link = None

    def discard_snapshot(self) -> None:
        """End the snapshot, if there is one, and any worker that it has forked."""
        if snapshot := self._snapshot:
            self.finish()
            self._snapshot = None
            snapshot.close()
            self._end_processes()

    def ending(self, *, patient: bool) -> str:
        """End the current worker, and say how it ended. `patient` lets a dying one finish."""
        if self.spawns and (child := self._child):
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(0.5 if patient else 0)
            self.finish()
            return _describe(child.returncode)
        self.finish()
        if self._snapshot and self._snapshot.has_worker:
            return _describe(self._snapshot.wait())
        self.discard_snapshot()
        return _describe(int(self._read(0)))

    def close(self) -> None:
        """End every process, and remove the folder."""
        self.finish()
        self.discard_snapshot()
        self._stop_child()
        scratch.remove(self._folder)
        if self._watchdog:
            self._watchdog.finished.set()
            self._watchdog.join()

    def hand_over(self) -> None:
        """Leave an unused sandbox to a process that has just been forked from this one."""
        self._control.close()

    def _watched(self, pid: int, leader: int, incoming: int, outgoing: int) -> Process:
        assert self._watchdog
        watch = self._watchdog.watch = Watch(pid, lambda: self._interrupt(leader), self._family)
        self._current = Process(incoming, outgoing, watch)
        return self._current

    def _end_processes(self) -> None:
        with contextlib.suppress(OSError):
            self._write(END)
        self._unread += 1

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
        os.makedirs(self._folder, 0o700, exist_ok=True)  # a template removes it as it ends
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

    def _write(self, request: str) -> None:
        os.write(self._outgoing, request.encode())

    def _read(self, new: int = 1) -> str:
        """The last of the replies that the template owes, and `new` more. Each is 64 bytes."""
        wanted, data = 64 * (self._unread + new), b""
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

    def _interrupt(self, leader: int) -> None:
        """Called by the watchdog: end the worker's group, and wake a grader that waits for it."""
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                os.kill(leader, signal.SIGTERM)
            else:
                os.killpg(leader, signal.SIGKILL)
                (self._link or self._control).shutdown(socket.SHUT_RDWR)

    def _stop_child(self) -> None:
        if not self._launched:
            return
        child, self._child, self._launched = self._child, None, False
        if sys.platform == "win32":
            child.kill()
            self._lifeline.close()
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
        self._lifeline.close()
        child.wait()
        if self.spawns and os.geteuid() == 0:
            with contextlib.suppress(FileNotFoundError):
                scratch.sweep(os.stat(self._folder).st_uid, self._folder)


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
    if status >= 0xC000_0000:  # how Windows reports a crash
        return f"its process crashed (status {status:#x})"
    if status >= 0:
        return f"it ended its own process, with exit status {status}"
    if sys.platform != "win32" and -status == signal.SIGKILL:
        return "its process was killed, or it closed its connection to the grader"
    return f"its process crashed ({signal.strsignal(-status) or f'signal {-status}'})"
