"""Imports follow the one direction that docs/architecture.md describes."""

import ast
import re
import sys
from pathlib import Path

from mlgrade.assignment.load import built_in

ROOT = Path(__file__).parents[1]
ENGINE = ROOT / "autograder/mlgrade"


def documented_rows():
    table = (
        (ROOT / "docs/architecture.md").read_text(encoding="utf-8").split("| Packages | Job |")[1]
    )
    rows = [line.split("|")[1] for line in table.split("\n\n")[0].splitlines()[2:]]
    return {name: n for n, row in enumerate(rows) for name in re.findall(r"`(.+?)`", row)}


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def package(dotted):
    return dotted.split(".")[0]


def engine_modules():
    """Without the starter assignment's files, which are an author's code."""
    files = (p for p in ENGINE.rglob("*.py") if (p.parent / "__init__.py").exists())
    return {".".join(p.relative_to(ENGINE).with_suffix("").parts): p for p in files}


def test_no_import_goes_against_the_flow():
    rows = documented_rows()
    against = []
    for module, path in engine_modules().items():
        own = package(module)
        for name in imported(path) if not own.startswith("__") else ():
            target = package(name.removeprefix("mlgrade."))
            if name.startswith("mlgrade.") and target not in (own, "__version__"):
                shared = rows[own] == rows[target] and rows[own] in (0, 3)
                against += [(module, name)] * (rows[target] >= rows[own] and not shared)
    assert against == []


def test_the_engine_imports_neither_the_reference_nor_an_assignment():
    tops = {name.split(".")[0] for path in engine_modules().values() for name in imported(path)}
    assert not tops & {"mlref", "assignments", "checks", *built_in()}


def test_the_reference_needs_only_numpy_and_the_standard_library():
    files = (ROOT / "reference/mlref").glob("*.py")
    tops = {name.split(".")[0] for path in files for name in imported(path)}
    assert tops - sys.stdlib_module_names == {"mlref", "numpy"}
