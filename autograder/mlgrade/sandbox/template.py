"""The program that `processes` starts: a template that forks workers, or one spawned worker.

Its control channel carries a line for each request, and 64 bytes for each reply.
"""

import contextlib
import gc
import marshal
import os
import signal
import site
import sys
import warnings
from typing import NoReturn

import numpy as np
from msgspec import msgpack

from mlgrade.model.program import Program, Step
from mlgrade.sandbox import scratch
from mlgrade.sandbox.channel import Channel
from mlgrade.sandbox.confinement import Confinement
from mlgrade.sandbox.object_server import ObjectServer, serve
from mlgrade.values import wire


def main() -> None:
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
    try:
        _reply(outgoing, " ".join(confinement.layers))
        if mode == "fork":
            os.close(outgoing)
            _fork_workers(incoming, confinement)
        elif settings := os.read(incoming, 4096):
            confinement.prepare(settings.decode())
            confinement.apply()
            _reply(outgoing, "")
            _collect_from_now()
            _serve(incoming, outgoing)
    except (BrokenPipeError, ConnectionResetError):
        pass  # the grader has gone
    scratch.remove(folder)
    os._exit(0)


def _reply(descriptor: int, text: object) -> None:
    os.write(descriptor, str(text).ljust(64).encode())


def _collect_from_now() -> None:
    """The collector is off during start-up. In a worker it would copy every page that it reads."""
    gc.freeze()
    gc.enable()


def _fork_workers(descriptor: int, confinement: Confinement) -> None:
    import socket

    control = socket.socket(fileno=descriptor)
    _warm_up()
    _collect_from_now()
    while True:
        settings, links, _, _ = socket.recv_fds(control, 4096, 1)
        if not links:
            return
        confinement.prepare(settings.decode())
        pid = os.fork()
        if pid == 0:
            try:
                control.close()
                os.setsid()
                confinement.apply()
                os.write(links[0], b"+")
                _serve(links[0], links[0])
            finally:
                os._exit(1)
        os.close(links[0])
        try:
            _reply(descriptor, pid)
            control.recv(len(b"end\n"))
        finally:
            status = _end(pid)
            confinement.clean()
        _reply(descriptor, status)


def _warm_up() -> None:
    """Do once, before any fork, the first-use work that every worker would otherwise repeat."""
    server = ObjectServer(lambda request: request)
    source = "def product(x): return x @ x"
    step = Step(0, "", marshal.dumps(compile(source, "warm-up", "exec")))
    program = msgpack.encode(Program({"_warm_up": (step,)}, {}))
    server.answer(wire.encode(("load", program, "", ({}, ()), (), ())))
    server.answer(wire.encode(("call", "_warm_up", "product", (np.eye(2),), (), ())))


def _end(pid: int) -> int:
    for kill in (os.kill, os.killpg):
        with contextlib.suppress(ProcessLookupError):
            kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _serve(incoming: int, outgoing: int) -> NoReturn:
    os.dup2(1, 2)
    sys.breakpointhook = lambda *_, **__: None  # a forgotten breakpoint() costs nothing
    warnings.simplefilter("default", RuntimeWarning)
    try:
        serve(Channel(incoming, outgoing))
    finally:
        os._exit(1)
