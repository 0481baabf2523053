"""Which tests can be run apart from the student's code, as far as their text tells."""

import ast
import builtins
import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from mlgrade.model.notebook import Source
from mlgrade.runners.notebook.compiling import TestCode, read_cell
from mlgrade.submission import names
from mlgrade.submission.statement import IMPORTS, compile_statement

CaseId = tuple[str, int]  # a test's name, and the index of one of its cases
# A test that runs apart is not confined, and is handed values that the student chose.
_LIBRARIES = {
    *("numpy", "scipy", "pandas", "torch", "sklearn", "nose", "unittest", "math", "cmath", "re"),
    *("random", "statistics", "fractions", "decimal", "numbers", "collections", "itertools"),
    *("functools", "copy", "string", "hashlib", "json", "datetime", "typing", "types"),
}
_ATTRIBUTES = re.compile(
    r"(load|save|read|write|dump_|fetch|set_|seterr|mock|patch|hub|jit|ctypes|from_file).*"
    r"|to_(?!numpy|list|dict|frame|series|datetime|numeric).*|eval|query|main|dump|io|open"
    r"|fromfile|tofile|genfromtxt|memmap|plot|hist|__(?!name__|class__|len__)\w+__"
)
_BUILTINS = {
    *("eval", "exec", "compile", "open", "input", "globals", "locals", "vars", "dir", "id"),
    *("getattr", "setattr", "delattr", "__import__", "__builtins__", "get_ipython", "env"),
}


class Placement(Struct, frozen=True):
    """Where one case can run."""

    beside: str = ""  # why it cannot run apart
    # The course's imports and helper functions that it needs. All else is the student's.
    prelude: tuple[ast.stmt, ...] = ()
    shadowed: frozenset[str] = frozenset()  # the built-in names that the notebook has set


def place_all(source: Source, codes: Mapping[CaseId, TestCode]) -> dict[CaseId, Placement]:
    """A placement for each case, given what the cells above it have defined."""
    tests = {test.name: test for test in source.tests}
    origins: dict[str, ast.stmt | None] = {}  # None for what the student's process has to supply
    placements = {}

    def define(node: ast.stmt, ours: bool) -> None:
        for part in _single_imports(node):
            is_kept = isinstance(part, ast.Import) or (
                ours and isinstance(part, ast.ImportFrom | ast.FunctionDef)
            )
            starred = isinstance(part, ast.ImportFrom) and part.names[0].name == "*"
            bound = [f"*{len(origins)}"] if starred else names.bound(compile_statement(part, ""))
            origins.update(dict.fromkeys(bound, part if is_kept else None))

    for cell in source.cells:
        if cell.kind == "code" and cell.role != "test":
            for statement in read_cell("", cell.solved)[0]:
                define(statement.node, cell.role != "answer")
        for name in cell.tests:
            for index, case in enumerate(tests[name].cases):
                placements[name, index] = _place(codes[name, index], origins)
                if tests[name].style == "cell" and not case.preview:
                    for node in codes[name, index].body:
                        define(node, True)
    return placements


def read_names(body: tuple[ast.stmt, ...]) -> set[str]:
    """The globals that a test may read, and the parameters of its functions."""
    found = {name for node in body for name in names.read(compile_statement(node, ""))}
    functions = (node for node in body if isinstance(node, ast.FunctionDef))
    return found | {parameter.arg for node in functions for parameter in node.args.args}


def _single_imports(node: ast.stmt) -> Iterator[ast.stmt]:
    if isinstance(node, ast.Import):
        yield from (ast.copy_location(ast.Import([alias]), node) for alias in node.names)
    else:
        yield node


def _place(code: TestCode, origins: Mapping[str, ast.stmt | None]) -> Placement:
    prelude: list[ast.stmt] = []
    used = sorted(read_names(code.body))
    for name in used:
        known = name in origins or hasattr(builtins, name)
        for origin in [name] if known else [each for each in origins if each[0] == "*"]:
            if (node := origins.get(origin)) and node not in prelude:
                prelude.append(node)
                used += sorted(names.read(compile_statement(node, "")) - set(used))
    reasons = [f"it uses {name}" for name in used if name in _BUILTINS and name not in origins]
    reasons += (
        why for top in (*code.body, *prelude) for n in ast.walk(top) for why in _obstacles(n)
    )
    order = list(origins.values())
    prelude.sort(key=lambda node: (not isinstance(node, IMPORTS), order.index(node)))
    shadowed = frozenset(name for name in origins if hasattr(builtins, name))
    return Placement(next(iter(reasons), ""), tuple(prelude), shadowed)


def _obstacles(node: ast.AST) -> Iterator[str]:
    if isinstance(node, IMPORTS):
        home = getattr(node, "module", None)
        for path in (f"{home}.{alias.name}" if home else alias.name for alias in node.names):
            top, *rest = path.split(".")
            wild = path.endswith("*") and top not in ("nose", "math")
            if top not in _LIBRARIES or wild or any(map(_ATTRIBUTES.fullmatch, rest)):
                yield f"it uses {path}"
    elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
        yield f"it changes the attribute {node.attr}"
    elif isinstance(node, ast.Attribute) and _ATTRIBUTES.fullmatch(node.attr):
        yield f"it uses {node.attr}"
    elif isinstance(node, ast.Global | ast.Delete):
        yield "it changes the notebook's globals"
