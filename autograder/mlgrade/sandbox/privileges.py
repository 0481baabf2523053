"""Giving up root, without losing the ability to import. Linux only."""

import contextlib
import ctypes
import os
import signal
import sys
from importlib.machinery import SourceFileLoader

from mlgrade.sandbox.scratch import is_reachable

PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 1, 4, 36
_libc = ctypes.CDLL(None, use_errno=True)
_prctl = _libc.prctl
_prctl.argtypes = (ctypes.c_int, *[ctypes.c_ulong] * 4)


def prctl(option: int, first: int, second: int = 0) -> None:
    """The system call of that name."""
    if _prctl(option, first, second, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), f"prctl({option}) failed")


def adopt_orphans() -> None:
    """A process whose parent ends becomes this one's child, even from a session of its own."""
    with contextlib.suppress(OSError):
        prctl(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    """Have the kernel kill this process when its parent ends."""
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def become(uid: int) -> None:
    """Change to this user and group for good."""
    os.setgroups([])
    os.setresgid(uid, uid, uid)
    os.setresuid(uid, uid, uid)
    die_with_parent()  # a change of user clears it


def share_descriptors() -> None:
    """Let this process's children follow its /proc/PID/fd, which a change of user has closed."""
    prctl(_PR_SET_DUMPABLE, 1)


def reachable(folder: str) -> str:
    """A path to `folder` that any user can follow, even if it lies under one like /root.

    The path goes through a descriptor, so the folders above stay closed.
    """
    if not os.path.isdir(folder) or is_reachable(folder):
        return folder
    return f"/proc/self/fd/{os.open(folder, os.O_PATH)}"


def reach_imports() -> None:
    """Point sys.path, and the modules that are already imported, at reachable paths."""
    moved = {entry: reachable(entry) for entry in sys.path}
    sys.path[:] = moved.values()
    longest_first = sorted((old for old in moved if moved[old] != old), key=len, reverse=True)

    def reached(path: str) -> str:
        old = next((old for old in longest_first if path.startswith(old + "/")), None)
        return moved[old] + path.removeprefix(old) if old else path

    for module in list(sys.modules.values()) if longest_first else ():
        names = getattr(module, "__dict__", {})
        if isinstance(paths := names.get("__path__"), list) and paths:
            paths[0] = reached(paths[0])
        # `inspect.getsource` falls back on this, and torch reads source for forward-mode autograd.
        if isinstance(loader := names.get("__loader__"), SourceFileLoader):
            loader.path = reached(loader.path)
