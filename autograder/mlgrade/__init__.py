"""An autograder that names the student's mistake. These names are what an author imports.

They load on first use, because a worker and the student kit import this package too.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from mlgrade.assignment.authoring import question
    from mlgrade.assignment.caching import cached
    from mlgrade.assignment.stages import arguments
    from mlgrade.assignment.variables import answer, figure
    from mlgrade.expectations.basic import close, expect, expect_close, expect_unchanged
    from mlgrade.expectations.properties import (
        expect_convex,
        expect_gradient,
        expect_hessian,
        expect_psd,
        expect_subgradient,
        expect_symmetric,
    )
    from mlgrade.expectations.values import as_array, as_number, show
    from mlgrade.values.paths import input_file, output_file

__all__ = [
    "answer",
    "arguments",
    "as_array",
    "as_number",
    "cached",
    "close",
    "expect",
    "expect_close",
    "expect_convex",
    "expect_gradient",
    "expect_hessian",
    "expect_psd",
    "expect_subgradient",
    "expect_symmetric",
    "expect_unchanged",
    "figure",
    "input_file",
    "output_file",
    "question",
    "show",
]
_HOMES = (
    "expectations.values",
    "expectations.basic",
    "values.paths",
    "assignment.stages",
    "assignment.authoring",
    "assignment.caching",
    "assignment.variables",
    "expectations.properties",
)


def __getattr__(name: str) -> object:
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"{__name__}.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'mlgrade' has no attribute '{name}'")
