"""The course's own files that a suite's solution imports or opens, such as a utils.py.

Under gradescope-utils they lie beside the student's work. Here a worker gets these and no others,
so that a file of answers stays with the tests.
"""

import ast
import contextlib
import posixpath
from collections.abc import Iterator

from mlgrade.assignment.model import Assignment
from mlgrade.runners.suite.sources import parse
from mlgrade.runners.suite.suite_code import definitions
from mlgrade.text import decode

_STAFF = ("solution", "tests", "assignment.toml", "written.toml")


def provided_files(assignment: Assignment) -> dict[str, bytes]:
    """Those files by path. A module that defines one of the answers is never among them."""
    folder = assignment.folder
    asked = {name for names in definitions(assignment).values() for name in names}
    trees = [parse(decode(path.read_bytes())) for path in sorted(folder.glob("solution/**/*.py"))]
    found: dict[str, bytes] = {}
    for tree in trees if asked else ():
        for name in {*_imported(tree), *_named(tree)} - {*found, *assignment.config.files}:
            if name.startswith((".", "/")) or "/." in name or name.split("/")[0] in _STAFF:
                continue
            with contextlib.suppress(OSError, ValueError):
                data = (folder / name).read_bytes()
                if name.endswith(".py"):
                    module = parse(decode(data))
                    if any(getattr(node, "name", "") in asked for node in module.body):
                        continue  # it holds an answer
                    trees.append(_absolute(module, posixpath.dirname(name)))
                found[name] = data
    return dict(sorted(found.items()))


def _absolute(tree: ast.Module, package: str) -> ast.Module:
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            parts = package.split("/")
            node.module = ".".join(
                filter(None, [*parts[: len(parts) + 1 - node.level], node.module])
            )
    return tree


def _imported(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            parts = f"{getattr(node, 'module', None) or ''}.{alias.name}".strip(".").split(".")
            for path in ("/".join(parts[: end + 1]) for end in range(len(parts))):
                yield from (f"{path}.py", f"{path}/__init__.py")


def _named(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value:
            name = posixpath.normpath(node.value)
            yield from () if name.endswith(".py") else (name, f"data/{name}")
