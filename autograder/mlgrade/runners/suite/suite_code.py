"""An assignment's own Python files, each compiled once, a top-level statement at a time."""

import __future__

import ast
import contextlib
import importlib
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from types import CodeType

from msgspec import Struct

from mlgrade.assignment.model import Assignment
from mlgrade.files import module_name
from mlgrade.text import decode

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SEEDING = re.compile(r"seed\w*\s*\(|random\.seed|import .*\bseed|[gs]et_?state")
_HYPOTHESIS = re.compile(r"(?m)^\s*from hypothesis import .*\bgiven\b|\bhypothesis\.given\b")
FILLERS = ("append", "extend", "insert", "add", "update", "setdefault")


class Statement(Struct, frozen=True):
    code: CodeType
    binds: tuple[str, ...]
    changes: tuple[str, ...]  # names whose objects it may change in place
    imports: str  # the name that it takes from another module, if it does


class SuiteCode:
    def __init__(self, folder: Path, framework: str, only: Collection[str] | None = None) -> None:
        """`only` has the suite's files, by their paths from a folder that holds others too."""
        self.folder, self._rewrites = folder, framework == "pytest"
        self._only = None if only is None else {folder / path for path in only}
        self.assigned: set[tuple[str, str]] = set()  # as in `np.linalg.inv = None`
        self.seeds = False  # whether it sets or reads the state of a global random generator
        self._located: dict[tuple[str, str], Path | None] = {}
        self._compiled: dict[Path, list[Statement]] = {}

    def locate(self, folder: str, name: str) -> Path | None:
        """The file of the module `name` in a folder, or the folder of a package without one."""
        if (folder, name) not in self._located:
            base = Path(folder, name)
            files = (base / "__init__.py", Path(folder, f"{name}.py"))
            found = next((file for file in files if self._is_own(file)), None)
            if not found and base.is_dir() and any(map(self._is_own, base.rglob("*.py"))):
                found = base
            self._located[folder, name] = found
        return self._located[folder, name]

    def _is_own(self, file: Path) -> bool:
        return file.is_file() if self._only is None else file in self._only

    def statements(self, path: Path) -> list[Statement]:
        if path not in self._compiled:
            text = decode(path.read_bytes())
            tree = ast.parse(text, str(path))
            if not path.is_relative_to(self.folder / "solution"):
                self._survey(tree)
                if self._rewrites:  # so that a failed `assert` shows its values
                    from _pytest.assertion.rewrite import rewrite_asserts

                    rewrite_asserts(tree, text.encode(), str(path))
            self.seeds = self.seeds or bool(_SEEDING.search(text))
            if "mock" in text:  # its patches are watched, even if a test imports it late
                importlib.import_module("unittest.mock")
            if _HYPOTHESIS.search(text):
                _settle_hypothesis()
            self._compiled[path] = list(_compile(tree, str(path)))
        return self._compiled[path]

    def _survey(self, tree: ast.Module) -> None:
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                self.assigned.add((ast.unparse(node.value), node.attr))


def definitions(assignment: Assignment) -> dict[str, tuple[str, ...]]:
    """The solution's functions and classes by module. A renamed submission is known by them."""
    found = {}
    for file in assignment.config.files:
        path = assignment.folder / "solution" / file
        if file.endswith(".py") and path.is_file():
            with contextlib.suppress(SyntaxError):  # reported when the suite is imported
                body = ast.parse(decode(path.read_bytes())).body
                found[module_name(file)] = tuple(
                    n.name for n in body if isinstance(n, _DEFINITIONS)
                )
    return found


def _settle_hypothesis() -> None:
    """Or it would draw anew each time, and try one student's failing examples on the next."""
    with contextlib.suppress(ImportError, AttributeError):
        settings = importlib.import_module("hypothesis").settings
        settings.register_profile("mlgrade", derandomize=True, database=None, deadline=None)
        settings.load_profile("mlgrade")


def _compile(tree: ast.Module, filename: str) -> Iterator[Statement]:
    flags = 0
    for index, node in enumerate(tree.body):
        parts: list[ast.stmt] = [node]
        if isinstance(node, ast.ImportFrom):  # one missing name must not cost the others
            parts = [ast.ImportFrom(node.module, [each], node.level) for each in node.names]
        elif isinstance(node, ast.Import):
            parts = [ast.Import([each]) for each in node.names]
        elif index and isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue  # alone, it would be taken for the docstring
        for part in parts:
            module = ast.Module([ast.copy_location(part, node)], [])
            code = compile(module, filename, "exec", flags, dont_inherit=True)
            flags |= code.co_flags & __future__.annotations.compiler_flag
            imports = part.names[0].name if isinstance(part, ast.ImportFrom) else ""
            yield Statement(code, tuple(_binds(part)), tuple(_changes(part)), imports)


def _changes(node: ast.AST) -> Iterator[str]:
    for each in () if isinstance(node, _DEFINITIONS) else ast.walk(node):
        stored = isinstance(each, ast.Subscript) and isinstance(each.ctx, ast.Store)
        if stored or (isinstance(each, ast.Attribute) and each.attr in FILLERS):
            yield from (part.id for part in ast.walk(each) if isinstance(part, ast.Name))


def _binds(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _binds(child)
