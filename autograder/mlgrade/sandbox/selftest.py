"""Asks a real worker to try what confinement should stop, on things made for the purpose."""

import marshal
import os
import tempfile
import time

from mlgrade.model.program import ModuleCode, Omissions, Program, Step
from mlgrade.sandbox.processes import Sandbox, SandboxError
from mlgrade.sandbox.worker import Remote

_PROBE = """
import os, socket

def allowed(action, target):
    try:
        if action == "read":
            open(target, "rb").close()
        elif action == "write":
            open(target, "wb").close()
        elif action == "socket":
            socket.socket().close()
        elif os.name == "posix":  # signal 0 only asks for permission
            os.kill(target, 0)
    except OSError:
        return False
    return True
"""


def try_guards(sandbox: Sandbox) -> dict[str, bool]:
    """For each forbidden action, whether it was stopped."""
    step = Step(0, "probe", marshal.dumps(compile(_PROBE, "probe", "exec")))
    with tempfile.TemporaryDirectory(prefix="mlgrade-") as folder:
        os.chmod(folder, 0o777)
        actions = {
            "read the grader's files": ("read", os.path.abspath(__file__)),
            "write outside its folder": ("write", os.path.join(folder, "written")),
            "open a socket": ("socket", None),
            "signal the grader": ("signal", os.getpid()),
        }
        worker = Remote(sandbox.start(), sandbox)
        worker.allow(10, time.monotonic() + 60)
        worker.load(
            Program({"probe": ModuleCode("probe.py", (step,))}, {"probe": ()}), {}, Omissions()
        )
        outcomes = {name: worker.call("probe", "allowed", args) for name, args in actions.items()}
        worker.close()
    for outcome in outcomes.values():
        if outcome.failure:
            raise SandboxError(f"a worker failed its self-test: {outcome.failure.message}")
    return {name: not outcome.value for name, outcome in outcomes.items()}
