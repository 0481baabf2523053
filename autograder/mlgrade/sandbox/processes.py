"""Starts and ends worker processes.

On Linux a template process imports numpy once and forks a worker on request. The template is a
fresh interpreter with a bare environment, so nothing that the grader has loaded is in a worker's
memory. Elsewhere, or with MLGRADE_WORKER=spawn, that interpreter is itself the worker.

This module does not import numpy: start a Sandbox first, and the two imports overlap.
"""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
from typing import NamedTuple

from mlgrade.errors import StaffError
from mlgrade.sandbox import scratch
from mlgrade.sandbox.watch import Watch, Watchdog

LAYERS = ("rlimits", "uid", "landlock", "seccomp")
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "PYTHONHOME", "SYSTEMROOT")
_ONE_THREAD = ("OPENBLAS", "OMP", "MKL")
_BOOT = "import sys; sys.path[:] = sys.argv[4:]; from mlgrade.sandbox.template import main; main()"


class SandboxError(Exception):
    """The machinery failed. That is never the student's fault."""


class Process(NamedTuple):
    incoming: int
    outgoing: int
    watch: Watch


class Sandbox:
    """Runs one worker at a time, each in a folder that starts empty."""

    def __init__(self) -> None:
        self.spawns = sys.platform != "linux" or _setting("MLGRADE_WORKER", "fork", "spawn") == [
            "spawn"
        ]
        self._wanted = _setting("MLGRADE_CONFINE", *LAYERS, "none") or list(LAYERS)
        self.memory_mb, self._settings = 512, "512"
        self._layers: tuple[str, ...] | None = None
        self._folder = tempfile.mkdtemp(prefix="mlgrade-")
        self._current: Process | None = None
        self._link: socket.socket | None = None
        self._unread = 0  # replies that the template still owes
        self._watchdog = Watchdog()
        self._child: subprocess.Popen[bytes] | None = None
        self._launch()
        self._watchdog.start()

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
        if not self._child or self._child.poll() is not None:
            self._stop_child()
            self._launch()
        self._greet()
        assert self._child
        if self.spawns:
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
        child = self._child
        assert child
        if self.spawns and patient:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(0.5)
        self.finish()
        if self.spawns:
            return _describe(child.returncode)
        self._unread -= 1
        return _describe(int(self._read()))

    def close(self) -> None:
        self._watchdog.finished.set()
        self.finish()
        self._stop_child()
        scratch.remove(self._folder)
        self._watchdog.join()

    def _launch(self) -> None:
        mode = "spawn" if self.spawns else "fork"
        command = [sys.executable, "-S", "-B", "-c", _BOOT, mode, self._folder]
        command += [",".join(self._wanted), *_import_path()]
        self._greeted, self._unread = False, 0
        if sys.platform == "win32":
            self._child = subprocess.Popen(
                command, stdin=-1, stdout=-1, env=_environment(), cwd=self._folder
            )
            self._incoming, self._outgoing = self._child.stdout.fileno(), self._child.stdin.fileno()
            return
        self._control, theirs = socket.socketpair()
        with theirs:
            # In a session of its own it misses Ctrl-C, and cleans up when this socket closes.
            self._child = subprocess.Popen(
                command,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                env=_environment(),
                cwd=self._folder,
                start_new_session=True,
            )
        self._incoming = self._outgoing = self._control.fileno()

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
        child, self._child = self._child, None
        if not child:
            return
        if sys.platform == "win32":
            child.kill()
            child.communicate()
            return
        self._control.close()
        if self.spawns and child.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        if self.spawns and os.geteuid() == 0:
            scratch.sweep(scratch.worker_uid(child.pid), self._folder)


def _setting(name: str, *allowed: str) -> list[str]:
    chosen = os.environ.get(name, "").replace(",", " ").split()
    if unknown := [word for word in chosen if word not in allowed]:
        raise StaffError(f"{name} holds '{unknown[0]}'; it takes {', '.join(allowed)}.")
    return chosen


def _environment() -> dict[str, str]:
    inherited = (*_INHERITED, "PATH") if sys.platform == "win32" else _INHERITED
    return {
        "PATH": os.defpath,
        **{name: os.environ[name] for name in inherited if name in os.environ},
        **{f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD},
        "VECLIB_MAXIMUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "1",  # or each thread reserves 64 MB of the memory limit
        "MPLBACKEND": "Agg",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
    }


def _import_path() -> list[str]:
    """Where Python and its packages are, then the engine; never the student's or TA's folder."""
    from importlib.util import find_spec

    engine = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    specs = [find_spec(name) for name in ("numpy", "msgspec")]
    homes = {
        os.path.dirname(os.path.dirname(spec.origin)) for spec in specs if spec and spec.origin
    }
    standard = (os.path.dirname(os.__file__), os.path.join(sys.base_exec_prefix, "DLLs"))
    return [
        *(
            entry
            for entry in map(os.path.abspath, sys.path)
            if entry in (*homes, *standard) or entry.endswith(("-packages", "lib-dynload"))
        ),
        engine,
    ]


def _describe(status: int) -> str:
    if status >= 0:
        return f"it ended its own process, with exit status {status}"
    if sys.platform != "win32" and -status == signal.SIGKILL:
        return "its process was killed, or it closed its connection to the grader"
    return f"its process crashed ({signal.strsignal(-status) or f'signal {-status}'})"
