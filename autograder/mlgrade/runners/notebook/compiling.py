"""From the text of a cell or a test to the code that runs."""

import ast
import marshal
import re
import warnings
from contextlib import suppress

from msgspec import Struct

from mlgrade.model.notebook import Style
from mlgrade.runners.notebook.kernel import SEEN, TEST_FILE
from mlgrade.submission.document import code_cell
from mlgrade.submission.extent import UNPARSABLE
from mlgrade.submission.salvage import Broken, salvage
from mlgrade.submission.statement import Statement, compile_statement

_WRITES = re.compile(r"\s*%%(?:writefile|file) +(-a +)?(.+)\n")
_CAPTURES = re.compile(r"(?:[ \t]*(?:#.*|%%.*)?\n)*?[ \t]*%%capture\b(.*)")
_SILENCE = "__import__('sys').stderr = __import__('io').StringIO()"  # until the test ends
_COMPARES = re.compile(r"(all|is)close|array_equal|assert(?!.*[nN]ot).*([eE]quals?|close)|eq_")


class TestCode(Struct, frozen=True):
    """A test, ready to run in either process."""

    text: str
    body: tuple[ast.stmt, ...]
    codes: tuple[bytes, ...]  # marshalled; the last gives the test's value
    comparisons: tuple[tuple[ast.expr, ast.expr], ...]  # by the numbers that the code reports


def read_cell(name: str, text: str) -> tuple[list[Statement], list[Broken]]:
    """The statements that a cell has to run, and its stretches that do not compile."""
    if writes := _WRITES.match(text):
        mode, content = "a" if writes[1] else "w", text[writes.end() :]
        text = f"print({content!r}, end='', file=open({writes[2].strip()!r}, {mode!r}), flush=True)"
    cell = code_cell(name, text)
    if cell is None or cell.isolated:
        return [], []
    with suppress(*UNPARSABLE), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        body = ast.parse(cell.text).body
        lazy = "from __future__ import annotations" in cell.text
        codes = [compile_statement(node, name, lazy_annotations=lazy) for node in body]
        return [Statement(cell, node, code) for node, code in zip(body, codes, strict=True)], []
    found = list(salvage([cell]))
    return [x for x in found if isinstance(x, Statement)], [
        x for x in found if isinstance(x, Broken)
    ]


def compile_test(label: str, style: Style, text: str) -> TestCode:
    """Raises SyntaxError, with a whole message, for a test that does not compile."""
    statements, broken = read_cell(label, text)
    if broken:
        raise SyntaxError(broken[0].message)
    body = tuple(statement.node for statement in statements)
    skipped = re.search(r"(?m)^[ \t]*(!|%%?[a-z]).*", text)
    if skipped and all(isinstance(node, ast.Pass) for node in body):  # it would pass unseen
        raise SyntaxError(f"{label}: only Python is run, so `{skipped[0].strip()}` tests nothing.")
    marker = _Comparisons()
    nodes = [marker.visit(statement.node) for statement in read_cell(label, text)[0]]
    parts: list[tuple[ast.mod, str]] = []
    captured = _CAPTURES.match(text)
    if captured and "--no-stderr" not in captured[1]:
        parts.append((ast.parse(_SILENCE), "exec"))
    quiet = re.search(r";\s*(#.*\s*)*\Z", text) or (captured and "--no-display" not in captured[1])
    if style == "output":
        parts += [(ast.Interactive([node]), "single") for node in nodes]
    elif style == "function":
        name = ast.Name(nodes[0].name, ast.Load())
        parts += [(ast.Module(nodes, []), "exec"), (ast.Expression(name), "eval")]
    elif nodes and isinstance(nodes[-1], ast.Expr) and not quiet:
        parts += [(ast.Module(nodes[:-1], []), "exec"), (ast.Expression(nodes[-1].value), "eval")]
    else:
        parts += [(ast.Module(nodes, []), "exec")]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        codes = [
            compile(ast.fix_missing_locations(tree), TEST_FILE + label, mode, optimize=0)  # type: ignore[call-overload]
            for tree, mode in parts
        ]
    return TestCode(text, body, tuple(map(marshal.dumps, codes)), tuple(marker.found))


class _Comparisons(ast.NodeTransformer):
    """Has each assertion of equality report its two sides, so that a failure can show them."""

    def __init__(self) -> None:
        self.found: list[tuple[ast.expr, ast.expr]] = []

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        if isinstance(test := node.test, ast.Compare) and list(map(type, test.ops)) == [ast.Eq]:
            test.left, test.comparators[0] = self._reported(test.left, test.comparators[0])
        self._mark_call(test)
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        self._mark_call(node.value)
        return node

    def _mark_call(self, node: ast.expr) -> None:
        if isinstance(node, ast.Call) and node.args[1:]:
            name = getattr(node.func, "attr", getattr(node.func, "id", ""))
            if _COMPARES.fullmatch(name) and ast.Starred not in map(type, node.args):
                node.args[:2] = self._reported(*node.args[:2])

    def _reported(self, left: ast.expr, right: ast.expr) -> list[ast.expr]:
        number = ast.Constant(len(self.found))
        self.found.append((left, right))
        seen = ast.Name(SEEN, ast.Load())
        return [
            ast.copy_location(ast.Call(seen, [number, ast.Constant(side), node], []), node)
            for side, node in enumerate((left, right))
        ]
