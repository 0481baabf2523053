"""The course's own files that a suite's solution imports or opens, such as a utils.py.

Under gradescope-utils they lie beside the student's work. Here a worker gets these and no others,
so that a file of answers stays with the tests.
"""

import ast
import contextlib
import posixpath
from collections.abc import Iterator, Mapping

from mlgrade.assignment.model import Assignment
from mlgrade.grading.grade import wanted
from mlgrade.grading.work import Submitted
from mlgrade.runners.unittest.suite_code import definitions
from mlgrade.submission import Submission, find, gather
from mlgrade.text import decode

_STAFF = ("solution", "tests", "assignment.toml", "written.toml")


def provided_files(assignment: Assignment) -> dict[str, bytes]:
    folder = assignment.folder
    asked = {name for names in definitions(assignment).values() for name in names}
    trees = [_parse(path.read_bytes()) for path in sorted(folder.glob("solution/**/*.py"))]
    found: dict[str, bytes] = {}
    for tree in trees if asked else ():
        for name in {*_imported(tree), *_named(tree)} - {*found, *assignment.config.files}:
            if name.startswith((".", "/")) or "/." in name or name.split("/")[0] in _STAFF:
                continue
            with contextlib.suppress(OSError, ValueError):
                data = (folder / name).read_bytes()
                if name.endswith(".py"):
                    module = _parse(data)
                    if any(getattr(node, "name", "") in asked for node in module.body):
                        continue  # it holds an answer
                    trees.append(_absolute(module, posixpath.dirname(name)))
                found[name] = data
    return dict(sorted(found.items()))


def with_provided(
    assignment: Assignment, provided: Mapping[str, bytes], submission: Submission, work: Submitted
) -> tuple[Submission, Submitted]:
    """The work with these files beside it. They replace any copies that were handed in."""
    # Every worker has data/ already, which may be larger than a submission is allowed to be.
    provided = {n: d for n, d in provided.items() if n.endswith(".py") or not n.startswith("data/")}
    if not provided or submission.problem:
        return submission, work
    chosen = set(submission.found.values())
    files = {
        p: d for p, d in submission.handed_in().items() if p in chosen or p not in submission.found
    }
    for file, path in submission.found.items():
        home = path.removesuffix(file) if path.endswith(f"/{file}") else posixpath.dirname(path)
        files |= {posixpath.join(home, name): data for name, data in provided.items()}
    joined = find(gather(files | provided), wanted(assignment))
    again = Submitted(joined, work.sandbox)
    again.notes = work.notes
    return joined, again


def _parse(data: bytes) -> ast.Module:
    try:
        return ast.parse(decode(data))
    except (SyntaxError, ValueError):  # reported when the suite is imported
        return ast.Module([], [])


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
