"""Imports follow the one direction that docs/architecture.md describes."""

import ast
import re
import sys
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

from mlgrade.assignment.load import built_in
from mlgrade.build.engine import GRADESCOPE, KIT, NOT_IN_KIT, engine_files

ROOT = Path(__file__).parents[1]
ENGINE = ROOT / "autograder/mlgrade"


def documented_rows():
    table = (
        (ROOT / "docs/architecture.md").read_text(encoding="utf-8").split("| Packages | Job |")[1]
    )
    rows = [line.split("|")[1] for line in table.split("\n\n")[0].splitlines()[2:]]
    return {name: n for n, row in enumerate(rows) for name in re.findall(r"`(.+?)`", row)}


def imported(path):
    """Every import that can run, however late: all but those under `if TYPE_CHECKING`."""
    nodes = [ast.parse(path.read_bytes())]
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            nodes += node.orelse
        else:
            nodes += ast.iter_child_nodes(node)


def package(dotted):
    return dotted.split(".")[0]


def module_at(path):
    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")


@cache
def engine_modules():
    """Without the starter assignment's files, which are an author's code."""
    files = (p for p in ENGINE.rglob("*.py") if (p.parent / "__init__.py").exists())
    return {module_at(p.relative_to(ENGINE)): p for p in files}


@cache
def imports():
    """Each pair of the engine's modules of which the first imports the second."""
    modules, pairs = engine_modules(), set()
    for module, path in modules.items():
        for name in imported(path):
            inner = name.removeprefix("mlgrade.")
            target = inner if inner in modules else inner.rpartition(".")[0]
            if inner != name and target not in ("", module) and not module.startswith("__"):
                pairs.add((module, target))
    return sorted(pairs)


def circle(pairs):
    sorter = TopologicalSorter()
    for pair in pairs:
        sorter.add(*pair)
    try:
        sorter.prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_no_import_goes_against_the_flow():
    rows = documented_rows()
    assert [(a, b) for a, b in imports() if rows[package(b)] > rows[package(a)]] == []


def test_no_packages_import_each_other_in_a_circle():
    assert not circle((package(a), package(b)) for a, b in imports() if package(a) != package(b))


def test_no_modules_import_each_other_in_a_circle():
    assert not circle(imports())


def test_a_runner_imports_no_other_runner():
    inner = [(a, b) for a, b in imports() if package(a) == package(b) == "runners"]
    across = {a for a, b in inner if a.split(".")[1] != b.split(".")[1]}
    assert across == {"runners.open_assignment"}


def test_the_answer_key_is_known_only_to_its_runner_and_the_audit():
    users = {package(a) for a, b in imports() if b == "runners.authored.key"}
    assert users == {"runners", "audit"}


def shipped(parts):
    return {module_at(Path(path).relative_to("mlgrade")) for path in engine_files(parts)}


@pytest.mark.parametrize("parts", [KIT, GRADESCOPE], ids=["kit", "gradescope"])
def test_what_a_build_ships_holds_all_that_it_imports(parts):
    modules = shipped(parts)
    assert [(a, b) for a, b in imports() if a in modules and b not in modules] == []


def test_only_confinement_asks_for_what_the_kit_does_without():
    users = {a for a, b in imports() if b in NOT_IN_KIT and a not in NOT_IN_KIT}
    assert users == {"sandbox.confinement"}


def test_the_kit_holds_nothing_that_computes_an_answer():
    assert not shipped(KIT) & {"expectations.properties", "runners.authored.slopes"}


def test_the_engine_imports_neither_the_reference_nor_an_assignment():
    tops = {name.split(".")[0] for path in engine_modules().values() for name in imported(path)}
    assert not tops & {"mlref", "assignments", "checks", *built_in()}


def test_the_reference_needs_only_numpy_and_the_standard_library():
    files = (ROOT / "reference/mlref").glob("*.py")
    tops = {name.split(".")[0] for path in files for name in imported(path)}
    assert tops - sys.stdlib_module_names == {"mlref", "numpy"}
