"""What a build does and says about the large libraries: torch, JAX, pandas and scipy."""

import ast
import math
from collections.abc import Iterator
from pathlib import Path

from mlgrade.assignment.model import Assignment
from mlgrade.build.checker import imports
from mlgrade.grading.packages import package_name

_TORCH = ("torch", "torchvision", "torchaudio")
# Each library, and the packages that bring it.
_BROUGHT_BY = {
    "torch": _TORCH,
    "jax": ("jax", "flax", "optax"),
    "pandas": ("pandas", "seaborn", "statsmodels"),
    "scipy": ("scipy", "scikit-learn", "jax", "flax", "optax", "statsmodels"),
}
_LIBRARY_MB = 900  # for the grader's copy of torch or JAX and the template's, with room to spare


def torch_requirements(assignment: Assignment) -> list[str]:
    """The lines of `requirements` that setup.sh takes as CPU builds."""
    lines = assignment.config.requirements
    return [line for line in lines if package_name(line) in _TORCH and "@" not in line]


def container_notes(assignment: Assignment) -> Iterator[str]:
    """Gradescope's smallest container cannot hold these libraries twice."""
    config = assignment.config
    if name := "torch" if torch_requirements(assignment) else "JAX" if config.needs("jax") else "":
        gigabytes = math.ceil((_LIBRARY_MB + config.limits.memory_mb) / 512) / 2
        yield (
            f"With {name}, Gradescope's default container is too small. In the assignment's "
            f"settings choose one with at least {gigabytes:g} GB of memory."
            + " setup.sh installs the CPU build of torch."
            * (name == "torch")
        )


def unlisted_libraries(assignment: Assignment) -> Iterator[str]:
    """Those that grading imports, and that Gradescope would not be told to install."""
    listed, seen = set(map(package_name, assignment.config.requirements)), set[str]()
    for name, module in assignment.modules.items():
        path = Path(getattr(module.__spec__, "origin", None) or "")  # `__file__` may be a copy's
        if name == "variants" or not path.is_relative_to(assignment.folder):
            continue
        for imported, line in imports(ast.parse(path.read_bytes())):
            library = imported.partition(".")[0]
            if library in _BROUGHT_BY.keys() - seen and listed.isdisjoint(_BROUGHT_BY[library]):
                seen.add(library)
                yield (
                    f"{path.relative_to(assignment.folder).as_posix()}, line {line}, imports "
                    f'{library}, which Gradescope will lack. Add "{library}" to `requirements` '
                    "in assignment.toml."
                )
