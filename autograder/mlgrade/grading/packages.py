"""Warns of packages that this machine has and another may not, since scores would then differ."""

import re
import sys
from collections.abc import Mapping
from functools import cache
from importlib.machinery import PathFinder

from mlgrade.assignment.config import Config
from mlgrade.sandbox import shims
from mlgrade.submission import Submission

_MODULES = {"scikit-learn": "sklearn", "pillow": "PIL", "pyyaml": "yaml"}
_EVERYWHERE = {
    *("numpy", "matplotlib", "mpl_toolkits", "pylab"),
    *sys.stdlib_module_names,
    *(name.partition(".")[0] for name in shims.PACKAGES + shims.DEBUGGERS),
}


def unlisted(config: Config, submission: Submission) -> list[str]:
    """A note for each installed package that graded code uses and the assignment does not list."""
    spare = _EVERYWHERE | set(config.forbidden_imports)
    if all(name.partition(".")[0] in spare for name in submission.steps.libraries()):
        return []
    graded = (name for names in submission.wanted.names.values() for name in names)
    used = {name.partition(".")[0] for name in submission.steps.libraries(graded)} - spare
    used -= set(map(module_of, config.requirements))
    listed = set(map(package_name, config.requirements))
    return [
        f"Your functions use {name}, which is not in requirements.txt. "
        "Gradescope may not have it, and those that need it would then fail there."
        for name in sorted(used)
        if _is_installed(name)
        and listed.isdisjoint(map(package_name, _distributions().get(name, ())))
    ]


def module_of(requirement: str) -> str:
    """The module that a line of requirements.txt most likely installs."""
    return _MODULES.get(name := package_name(requirement), name.replace("-", "_"))


def _is_installed(name: str) -> bool:
    spec = PathFinder.find_spec(name) if name.isidentifier() else None
    return bool(spec and spec.origin)


@cache
def _distributions() -> Mapping[str, list[str]]:
    """By module. Python 3.10 knows only some of them."""
    from importlib.metadata import packages_distributions

    return packages_distributions()


def package_name(requirement: str) -> str:
    """The name in a line of requirements.txt, as pip compares it."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()
