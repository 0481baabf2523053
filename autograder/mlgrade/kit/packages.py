"""Warns of packages that a student has and the server may not."""

import re
import sys
from contextlib import suppress
from pathlib import Path

from mlgrade.assignment.model import Assignment
from mlgrade.sandbox import standins
from mlgrade.submission import Submission
from mlgrade.text import decode


def unlisted(kit: Path, assignment: Assignment, submission: Submission) -> tuple[str, ...]:
    """A note for each package that the graded functions import and requirements.txt lacks."""
    names: dict[str, list[str]] = {}
    for question in assignment.questions:
        names.setdefault(question.module, []).append(question.name)
    imitated = (name.partition(".")[0] for name in standins.PACKAGES + standins.DEBUGGERS)
    known = {"numpy", *sys.stdlib_module_names, *imitated, *assignment.config.forbidden_imports}
    if not (used := submission.packages(names) - known):
        return ()
    from importlib.metadata import packages_distributions

    listed = set()
    with suppress(OSError):
        text = decode((kit / "requirements.txt").read_bytes())
        listed = set(map(_plain, re.findall(r"(?m)^[\w.-]+", text)))
    installed = packages_distributions()
    return tuple(
        f"Your functions use {name}, which is not in requirements.txt. "
        "The server may not have it, and those that need it would then fail there."
        for name in sorted(used & installed.keys())
        if listed.isdisjoint(map(_plain, installed[name]))
    )


def _plain(distribution: str) -> str:
    return re.sub(r"[-_.]+", "-", distribution).lower()
