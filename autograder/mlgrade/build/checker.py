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
from mlgrade.build.archive import package_files
from mlgrade.build.filling import fill
from mlgrade.build.handout import experiments
from mlgrade.errors import StaffError
from mlgrade.kit.contents import CHECKER, MANIFEST, Manifest
from mlgrade.runners.authored import recording
from mlgrade.runners.authored.recorder import record_kit
from mlgrade.text import decode

# The kit's entry points, the program that a worker runs, and the judges that a recording names.
_ROOTS = ("mlgrade/kit/", "mlgrade/sandbox/template.py", "mlgrade/expectations/basic.py")
# Reached only on staff's paths. The first would give answers away.
_STAFF_ONLY = (
    "mlgrade/expectations/properties",
    "mlgrade/assignment/authoring",
    "mlgrade/assignment/load",
    "mlgrade/runners/authored/slopes",
    "mlgrade/runners/open_assignment",
    "mlgrade/runners/unittest",
    "mlgrade/sandbox/filesystem",
    "mlgrade/sandbox/gate",
    "mlgrade/sandbox/syscalls",
)


def checker_files(assignment: Assignment) -> dict[str, bytes]:
    written = tuple(replace(w, prompt="", rubric="", answer="") for w in assignment.written)
    files = engine_files() | {
        "__init__.py": fill("checker.py").encode(),
        "name.txt": f"{assignment.name}\n".encode(),
        MANIFEST: msgspec.json.encode(Manifest(written, tuple(experiments(assignment)))),
        recording.FILE: _recorded(assignment),
    }
    if (public := assignment.folder / "public.py").is_file():
        files["public.py"] = public.read_bytes()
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


def engine_files() -> dict[str, bytes]:
    """The modules that the kit's own import, directly or not."""
    available = package_files("mlgrade")
    chosen = [path for path in available if path.startswith(_ROOTS)]
    for path in chosen:
        for module, _ in imports(ast.parse(available[path])):
            steps = module.split(".")
            for stem in ("/".join(steps[: n + 1]) for n in range(len(steps))):
                for found in (f"{stem}.py", f"{stem}/__init__.py"):
                    if found in available and found not in chosen:
                        chosen += [found] * (not found.startswith(_STAFF_ONLY))
    return {path: available[path] for path in chosen}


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
    staff.add((assignment.config.reference or "").partition(".")[0])
    for module, line in imports(tree):
        top, _, rest = module.partition(".")
        home = getattr(getattr(mlgrade, rest, None), "__module__", module)
        engine = top == "mlgrade" and home.replace(".", "/").startswith(_STAFF_ONLY)
        if top in staff or engine:
            raise StaffError(
                f"{folder / file}, line {line}: this file goes to students, who do not have "
                f"{module if engine else top}."
            )
