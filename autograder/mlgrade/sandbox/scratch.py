"""Removes what a worker leaves on disk."""

import contextlib
import os
import stat
import sys
from itertools import chain

_SHARED = ("/tmp", "/var/tmp", "/dev/shm", "/run/lock")
_UIDS = range(61_184, 65_520)  # the range kept for transient users


def worker_uid(folder: str) -> int:
    """A user id for the workers in this folder. `sweep` would remove the folder of a second
    sandbox that had the same, so it is one that owns nothing beside this."""
    taken = set()
    with contextlib.suppress(OSError), os.scandir(os.path.dirname(folder)) as entries:
        for entry in (entry for entry in entries if entry.name.startswith("mlgrade-")):
            with contextlib.suppress(OSError):
                taken.add(entry.stat(follow_symlinks=False).st_uid)
    start = os.getpid() % len(_UIDS)  # so that two which start together differ
    return next((uid for uid in chain(_UIDS[start:], _UIDS) if uid not in taken), _UIDS[start])


def is_reachable(folder: str) -> bool:
    """Whether any user can follow the path to this folder."""
    above = os.path.realpath(folder)
    while above != (above := os.path.dirname(above)):
        if not os.stat(above).st_mode & stat.S_IXOTH:
            return False
    return True


def open_folder(folder: str) -> str | None:
    """A new folder in place of one that root's workers could not reach by its path, if need be."""
    import tempfile

    if sys.platform != "linux" or os.geteuid() != 0 or is_reachable(folder):
        return None
    usable = (each for each in _SHARED if os.access(each, os.W_OK) and is_reachable(f"{each}/x"))
    return next((tempfile.mkdtemp(prefix="mlgrade-", dir=each) for each in usable), None)


def remove(path: str) -> None:
    """Remove a folder, if it is there."""
    try:
        os.rmdir(path)
    except FileNotFoundError:
        pass
    except OSError:
        remove_tree(path)


def empty(folder: str) -> None:
    """Remove all that a folder holds."""
    for name in os.listdir(folder):
        remove_tree(os.path.join(folder, name))


def sweep(uid: int, keep: str) -> bool:
    """Remove what a worker wrote to shared folders, as it can without Landlock, for a later one
    to read. True if nothing of it is left."""
    import time

    found = []
    for folder in _SHARED if uid in _UIDS else ():
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with contextlib.suppress(OSError):
                    status = entry.stat(follow_symlinks=False)
                    # The age spares the files of a real account that happens to have this id.
                    recent = time.time() - status.st_ctime < 3600
                    if status.st_uid == uid and recent and entry.path != keep:
                        found.append(entry.path)
                        remove_tree(entry.path)
    return not any(map(os.path.lexists, found))


def remove_tree(path: str) -> None:
    """Remove a file or a folder, whatever its modes and depth. Links are not followed."""
    import shutil

    if sys.platform == "win32":  # which will not delete a read-only file
        inner = (os.path.join(at, name) for at, *held in os.walk(path) for name in chain(*held))
        for each in (path, *inner):
            with contextlib.suppress(OSError):
                os.chmod(each, 0o700)
    if os.path.islink(path) or not os.path.isdir(path):
        os.unlink(path)
        return
    with contextlib.suppress(RecursionError):
        shutil.rmtree(path, ignore_errors=True)
    if os.path.exists(path) and sys.platform != "win32":  # unreadable, or nested very deeply
        import subprocess

        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, "--", path], check=False, capture_output=True)
