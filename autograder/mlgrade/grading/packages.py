"""Warns of packages that this machine has and another may not, since scores would then differ."""

import re
import sys
from collections.abc import Iterable, Mapping
from functools import cache

from mlgrade.assignment.config import Config
from mlgrade.sandbox import standins
from mlgrade.submission import Submission

_EVERYWHERE = {
    *("numpy", "matplotlib", "mpl_toolkits"),
    *sys.stdlib_module_names,
    *(name.partition(".")[0] for name in standins.PACKAGES + standins.DEBUGGERS),
}


def unlisted(
    config: Config, submission: Submission, names: Mapping[str, Iterable[str]]
) -> list[str]:
    """A note for each installed package that `names` import and the assignment does not list."""
    used = submission.packages(names) - _EVERYWHERE - set(config.forbidden_imports)
    listed = {_plain(line) for line in config.requirements}
    return [
        f"Your functions use {name}, which is not in requirements.txt. "
        "Gradescope may not have it, and those that need it would then fail there."
        for name in sorted(used)
        if name in _installed() and listed.isdisjoint(map(_plain, _installed()[name]))
    ]


@cache
def _installed() -> Mapping[str, list[str]]:
    from importlib.metadata import packages_distributions

    return packages_distributions()


def _plain(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()
