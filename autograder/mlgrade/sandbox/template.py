"""The program that `processes` starts: a template that forks workers, or one spawned worker.

A request for a worker carries its settings and its connections. Each reply is 64 bytes.
"""

import contextlib
import gc
import importlib
import os
import select
import signal
import site
import socket
import sys
import warnings
from typing import NoReturn

from mlgrade.sandbox import scratch, snapshot
from mlgrade.sandbox.channel import Channel
from mlgrade.sandbox.confinement import Confinement
from mlgrade.sandbox.object_server import serve
from mlgrade.sandbox.warm_up import warm_up

if sys.platform != "win32":
    from os import fork  # a worker may have `os.fork` replaced

_MAX_REQUEST = 8192
_tried: set[str] = set()


def main() -> None:
    """Serve the grader until it goes."""
    mode, folder, wanted = sys.argv[1:4]
    del sys.argv[1:]
    sys.path.pop()  # the engine's own folder, which may hold the reference
    site.setquit()
    incoming, outgoing = os.dup(0), os.dup(1)
    if sys.platform == "win32":
        import msvcrt

        for descriptor in (incoming, outgoing):
            msvcrt.setmode(descriptor, os.O_BINARY)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    confinement = Confinement(folder, wanted.split(","))
    sys.dont_write_bytecode = True
    sys.breakpointhook = lambda *_, **__: None  # a forgotten breakpoint() costs nothing
    warnings.simplefilter("default", RuntimeWarning)
    try:
        _reply(outgoing, " ".join(confinement.layers))
        if mode == "fork":
            os.close(outgoing)
            _fork_workers(socket.socket(fileno=incoming), confinement)
        elif settings := os.read(incoming, _MAX_REQUEST):
            _prepare(settings, confinement)
            confinement.apply()
            _reply(outgoing, "")
            gc.enable()
            _work(Channel(incoming, outgoing), confinement)
    except (BrokenPipeError, ConnectionResetError):
        pass  # the grader has gone
    scratch.remove(folder)
    os._exit(0)


def _reply(descriptor: int, text: object) -> None:
    os.write(descriptor, str(text).ljust(64).encode())


def _prepare(settings: bytes, confinement: Confinement) -> None:
    megabytes, hidden, libraries, family = settings.decode().split(";")
    for name in sorted(set(libraries.split()) - _tried):
        _tried.add(name)
        _preload(name)
    gc.freeze()  # in a worker, a collection would copy every page that it reads
    confinement.prepare(int(megabytes), hidden.split(), bool(family))


def _preload(name: str) -> None:
    """Import a library for every later worker, so that it counts against no student's limits."""
    # With the worker's empty home, matplotlib would search the machine for fonts every time.
    homes = {key: os.environ.pop(key) for key in ("HOME", "MPLCONFIGDIR")}
    with contextlib.suppress(Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the student's own import will say what is wrong
        importlib.import_module(name)
    os.environ.update(homes)


def _fork_workers(control: socket.socket, confinement: Confinement) -> None:
    from mlgrade.sandbox import privileges

    privileges.adopt_orphans()  # the workers of a snapshot that has been killed
    warm_up()
    gc.freeze()
    gc.enable()
    prepared = b""
    while True:
        settings, links, _, _ = socket.recv_fds(control, _MAX_REQUEST, 2)
        if not links:
            return
        if settings != prepared:
            _prepare(prepared := settings, confinement)
        wants_gate = (len(links) == 2 or confinement.family) and "seccomp" in confinement.layers
        ours, theirs = socket.socketpair() if wants_gate and confinement.gate else (None, None)
        if wants_gate and not theirs and links[1:]:  # then it only loads, and never forks
            os.close(links.pop())
        if (pid := fork()) == 0:
            try:
                for inherited in filter(None, (control, ours)):
                    inherited.close()
                os.setsid()
                confinement.apply(theirs)
                os.write(links[0], b"+")
                _work(Channel(links[0], links[0]), confinement, *links)
            finally:
                os._exit(1)
        for link in links:
            os.close(link)
        try:
            _reply(control.fileno(), pid)
            _supervise(control, confinement, _listener(ours, theirs), pid)
        finally:
            status = _end(pid)
            confinement.clean()
        _reply(control.fileno(), status)


def _listener(ours: socket.socket | None, theirs: socket.socket | None) -> list[int]:
    if not ours or not theirs:
        return []
    theirs.close()
    with ours:
        return socket.recv_fds(ours, 1, 1)[1]


def _supervise(
    control: socket.socket, confinement: Confinement, listeners: list[int], pid: int
) -> None:
    """Wait for the word to end the worker. Meanwhile, answer the requests from behind its gate."""
    poller, may_fork, group = select.poll(), False, pid if confinement.family else 0
    for descriptor in (control.fileno(), *listeners):
        poller.register(descriptor, select.POLLIN)
    try:
        while events := dict(poller.poll()):
            if control.fileno() in events:
                if not (may_fork := control.recv(1) == snapshot.ALLOW_FORK.encode()):
                    return
            elif events[listeners[0]] & select.POLLIN and confinement.gate:
                may_fork &= not confinement.gate.answer(listeners[0], may_fork, group)
            else:  # every process behind the gate has ended
                poller.unregister(listeners[0])
    finally:
        for listener in listeners:
            os.close(listener)


def _end(pid: int) -> int:
    """Kill a worker and its whole group, and wait until none of them is left."""
    for kill in (os.kill, os.killpg):
        with contextlib.suppress(ProcessLookupError):
            kill(pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-pid, 0)
    return status


def _work(
    channel: Channel, confinement: Confinement, link: int = -1, requests: int | None = None
) -> NoReturn:
    """Answer the grader. With a connection for `requests`, then go on as a snapshot."""
    try:
        os.dup2(1, 2)
        home = os.environ["HOME"]
        loaded = serve(channel)
        if loaded and requests is not None:
            os.close(link)
            link = snapshot.fork_workers(
                socket.socket(fileno=requests), home, fork, confinement.clean
            )
            serve(Channel(link, link), loaded)
    finally:
        os._exit(1)
