"""Turns the names in `question.forbid(...)` into what a worker can recognise."""

import pkgutil
import sys
from types import ModuleType

from mlgrade.sandbox.rules import Ban, identify

_SHORT = {"np": "numpy", "pd": "pandas", "nn": "torch.nn", "F": "torch.nn.functional"}


def ban(name: object) -> Ban:
    """The ban on a function, class, method or module, such as "np.linalg.solve"."""
    if not isinstance(name, str):
        raise ValueError('forbid() takes names in quotes, such as forbid("sorted", "np.sort")')
    first, dot, rest = name.partition(".")
    full = _SHORT.get(first, first) + dot + rest
    if first in vars(sys.modules["builtins"]):
        full = f"builtins.{full}"
    try:
        value = pkgutil.resolve_name(full)
    except (ImportError, AttributeError, ValueError):
        raise ValueError(
            f"cannot forbid {name!r}: nothing that is installed has that name. "
            "To rule out a whole package, list it in forbidden_imports of assignment.toml"
        ) from None
    if not (callable(value) or isinstance(value, ModuleType)):
        raise ValueError(f"cannot forbid {name!r}: it is no function, class or module")
    module, own = identify(value)
    return Ban(name, module, own.removesuffix("_"))
