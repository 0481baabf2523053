"""Does once, in the template, the first-use work that every worker would otherwise repeat."""

import marshal

import numpy as np
from msgspec import msgpack

from mlgrade.model.program import ModuleCode, Omissions, Program, Step
from mlgrade.sandbox.imports import uninstall
from mlgrade.sandbox.object_server import ObjectServer
from mlgrade.values import wire

_SOURCE = """
import numpy as np

def work(w, X):
    z = np.asarray(X, dtype=float) @ w
    kept = np.where(z > 0, np.exp(-np.abs(z)), np.maximum(0, 1 - z) ** 2 / 2)
    return float(np.sum(np.logaddexp(0, z)) + np.mean(kept)), 2 * X.T @ X
"""
# Python rewrites a function's bytecode over its first calls, which in a worker copies the page.
_ROUNDS = 20


def warm_up() -> None:
    """Load and call a small program, and leave no trace of it."""
    step = Step(0, "", marshal.dumps(compile(_SOURCE, "warm-up", "exec")), "definition", inert=True)
    modules = {"_warm_up": ModuleCode("_warm_up.py", (step,) * 3, functions=("work",))}
    program = msgpack.encode(
        (Program(modules, {"_warm_up": ("work",)}, {"warm-up": ""}), Omissions())
    )
    call = wire.encode(("call", "_warm_up", "work", (np.ones(2), np.eye(2)), (), ()))
    for _ in range(_ROUNDS):
        server = ObjectServer(lambda request: request)
        server.answer(wire.encode(("load", program, "", ({}, ()), (), ())))
        server.answer(call)
    uninstall()
