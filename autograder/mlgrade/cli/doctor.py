"""`mlgrade doctor`."""

import os
import platform
import sys

from mlgrade import __version__

_LAYERS = {
    "rlimits": ("caps memory, file size and open files", "needs Linux or macOS"),
    "uid": (
        "runs student code as an unprivileged user",
        "needs root, and a Python that others can read",
    ),
    "landlock": ("hides every file but Python's own", "needs Linux 5.13 or later with Landlock on"),
    "seccomp": ("blocks the network, new processes and signals", "needs Linux and libseccomp"),
}


def doctor() -> None:
    """Say which layers of confinement work on this machine."""
    from mlgrade.sandbox.processes import Sandbox

    with Sandbox() as sandbox:
        from mlgrade.cli.common import warn_if_unconfined
        from mlgrade.sandbox.selftest import try_guards

        layers, guards = sandbox.layers, try_guards(sandbox)
        started = "spawned" if sandbox.spawns else "forked from a template"
    print(f"mlgrade {__version__}, Python {platform.python_version()}, {sys.platform}")
    print(f"Workers are {started}, with a bare environment and a folder of their own.\n")
    if chosen := os.environ.get("MLGRADE_CONFINE"):
        print(f"MLGRADE_CONFINE allows only: {chosen}")
    for name, (purpose, need) in _LAYERS.items():
        print(f"  {name:<10}" + (f"on   {purpose}" if name in layers else f"off  {need}"))
    print("\nA real worker tried to:")
    for action, stopped in guards.items():
        print(f"  {action:<34}{'stopped' if stopped else 'ALLOWED'}")
    warn_if_unconfined(layers)
