"""A worker's folder: the submission's files, put back as they were before each question."""

import contextlib
import os
from collections.abc import Mapping

from mlgrade.sandbox import scratch

# For each path, what any write would change. A folder has None.
Listing = dict[str, tuple[int, int, int] | None]


def fill(folder: str, files: Mapping[str, bytes]) -> Listing:
    """Make the folder hold these files alone. No student code may be running meanwhile."""
    scratch.empty(folder)
    made = {""}
    for path, data in files.items():
        # A name that this system cannot store is a missing file.
        with contextlib.suppress(OSError, ValueError):
            parts = path.split("/")
            for inner in ("/".join(parts[:end]) for end in range(1, len(parts))):
                if inner not in made:
                    os.makedirs(os.path.join(folder, inner), exist_ok=True)
                    os.chmod(os.path.join(folder, inner), 0o777)  # workers may be another user
                    made.add(inner)
            if parts[-1]:
                with open(target := os.path.join(folder, path), "wb") as file:
                    file.write(data)
                os.chmod(target, 0o666)
                os.utime(target, (1e9, 1e9))  # so that a write in this same instant shows
    return listing(folder)


def listing(folder: str) -> Listing:
    """What the folder holds now."""
    found: Listing = {}
    pending = [folder]
    for current in pending:
        with os.scandir(current) as entries:
            for entry in entries:
                found[entry.path] = _state(entry)
                pending += [entry.path] if found[entry.path] is None else []
    return found


def tidy(folder: str, before: Listing) -> bool:
    """Remove what is new since `before`. True if the folder is then just as it was."""
    pending, seen = [folder], 0
    try:
        for current in pending:
            for entry in list(os.scandir(current)):
                if entry.path not in before:
                    scratch.remove_tree(entry.path)
                elif (state := _state(entry)) == before[entry.path]:
                    seen += 1
                    pending += [entry.path] if state is None else []
    except OSError:
        return False
    return seen == len(before)


def _state(entry: "os.DirEntry[str]") -> tuple[int, int, int] | None:
    if entry.is_dir(follow_symlinks=False):
        return None
    status = entry.stat(follow_symlinks=False)
    return status.st_ino, status.st_size, status.st_mtime_ns
