"""The kit's _checker/ folder: the recorded public checks, and the part of the engine they need."""

import ast
import random
from collections.abc import Iterator
from unittest.mock import patch

import msgspec
import numpy as np
from msgspec.structs import replace

import mlgrade
from mlgrade.assignment.model import Assignment
from mlgrade.assignment.parts import read_chosen
from mlgrade.build.engine import KIT, NOT_IN_KIT, engine_files, is_part
from mlgrade.build.filling import fill
from mlgrade.build.handout import experiments
from mlgrade.errors import StaffError
from mlgrade.kit.contents import CHECKER, MANIFEST, Manifest
from mlgrade.runners.authored import recording
from mlgrade.runners.authored.recorder import record_kit
from mlgrade.text import decode


def checker_files(assignment: Assignment) -> dict[str, bytes]:
    """Every file of the folder, by its path in the kit."""
    written = tuple(replace(w, prompt="", rubric="", answer="") for w in assignment.written)
    files = engine_files(KIT, NOT_IN_KIT) | {
        "__init__.py": fill("checker.py").encode(),
        "name.txt": f"{assignment.name}\n".encode(),
        MANIFEST: msgspec.json.encode(Manifest(written, tuple(experiments(assignment)))),
        recording.FILE: _recorded(assignment),
    }
    if (public := assignment.folder / "public.py").is_file():
        files["public.py"] = read_chosen(public, assignment.config.parts).encode()
        check_imports(assignment, "public.py", ast.parse(decode(files["public.py"])))
    return {f"{CHECKER}/{path}": data for path, data in files.items()}


def _recorded(assignment: Assignment) -> bytes:
    """A named mistake may draw without a seed, and the kit must still come out the same."""
    states = random.getstate(), np.random.get_state()
    random.seed(0)
    np.random.seed(0)
    try:  # an unseeded default_rng() gets its entropy from this function
        with patch("numpy.random.bit_generator.randbits", random.getrandbits):
            return record_kit(assignment)
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def imports(tree: ast.Module) -> Iterator[tuple[str, int]]:
    """Every dotted name that is imported, with its line."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, node.lineno) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((f"{node.module}.{alias.name}", node.lineno) for alias in node.names)


def check_imports(assignment: Assignment, file: str, tree: ast.Module) -> None:
    """An author's file that goes to students cannot lean on what stays with staff."""
    folder = assignment.folder
    staff = {path.stem for path in [*folder.glob("*.py"), *folder.glob("solution/*")]}
    if file == "experiments.py":  # public.py also runs where the kit's folder is not on the path
        staff -= {path.partition("/")[0].removesuffix(".py") for path in assignment.given}
    staff.add((assignment.config.reference or "").partition(".")[0])
    for module, line in imports(tree):
        top, _, rest = module.partition(".")
        home = getattr(getattr(mlgrade, rest, None), "__module__", module)
        engine = (
            top == "mlgrade"
            and bool(rest)
            and not is_part(home.removeprefix("mlgrade."), (*KIT, "__version__"))
        )
        if top in staff or engine:
            raise StaffError(
                f"{folder / file}, line {line}: this file goes to students, who do not have "
                f"{module if engine else top}."
            )
