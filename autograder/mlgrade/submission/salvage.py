"""Compiles each top-level statement that can be compiled, and says what is wrong with the rest."""

import ast
import copy
import dataclasses
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct

from mlgrade.submission import repairs
from mlgrade.submission.document import Cell
from mlgrade.submission.extent import METHOD, RETURN, UNPARSABLE, continues, end_of_function
from mlgrade.submission.statement import Statement, compile_statement, is_main_test

_MAX_SCANNED = 20_000_000  # characters; each open bracket sends the scanner to the end
# What IPython's %pylab imports.
_PYLAB = (
    "import numpy, matplotlib, numpy as np, matplotlib.pyplot as plt; "
    "from matplotlib import pylab, mlab, pyplot; from pylab import *; from numpy import *"
)

_TOKEN = re.compile(
    r'''"""(?:[^"\\]|\\.|"(?!""))*(?:"""|\\?\Z)'''
    r"""|'''(?:[^'\\]|\\.|'(?!''))*(?:'''|\\?\Z)"""
    r"""|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|#[^\n]*|\\\n|[][(){}\n]""",
    re.S,
)
_STARTS_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
_STARTS_DEFINITION = re.compile(r"(?:async +)?def\b|class\b|import\b|from +[\w.]+ +import\b")
_DEFINED = re.compile(r"^([ \t]*)(?:async +)?(?:[Dd]ef|class)[ \t]+(\w+)", re.M)
_COMPOUND = re.compile(r"(?:if|while|for|with)\b")
_MAIN_GUARD = re.compile(r"(?:(?:#.*)?\n)*if +__name__ *== *.__main__. *:.*\n")
_WRAPPER = re.compile(r"(?:(?:#.*)?\n)*(?:try *|with .*): *(?:#.*)?\n")
_MAGIC = re.compile(
    r"([ \t]*)(?:(?P<target>\w[\w, .\[\]]*= *)?%(?:time|prun)[ \t]+(?:-\w *\d* +)*(?P<code>.*)"
    r"|(?:^\w[\w, ]*= *)?(?:!(?!=|\s\s|\t)|%%?[A-Za-z]).*"
    r"|\?\?? ?[\w.*%]*[ \t]*$|[\w.]+\?\??[ \t]*$"
    r"|(?:pip3?|conda) +(?:un)?install .*)"
)
_RUN = re.compile(r"""%run +(?:-\w +)*["']?(?:.*/)?([A-Za-z_]\w*)\.py\b""")


class Broken(Struct, frozen=True):
    """A stretch of code that does not compile."""

    cell: Cell
    message: str
    defines: tuple[str, ...]  # the functions and classes that it seems to define
    assigns: tuple[str, ...] = ()  # the other names that it seems to set
    aside: bool = False
    code: str = ""  # without comments and blank lines
    line: int = 0  # where that starts


def salvage(cells: Iterable[Cell]) -> Iterator[Statement | Broken]:
    """The statements of a file's cells, in order. Never raises."""
    lazy = False  # each statement is compiled alone, so it must be told of a `__future__` import
    for item in (item for cell in cells for item in _salvage(cell)):
        if isinstance(item, Statement):
            if lazy:
                item.code = compile_statement(item.node, item.cell.name, lazy_annotations=True)
            match item.node:
                case ast.ImportFrom("__future__", [ast.alias("annotations")]):
                    lazy = True
        yield item


def _salvage(cell: Cell) -> list[Statement | Broken]:
    try:
        return [*_statements(cell, cell.text, line=1, aside=cell.isolated)]
    except UNPARSABLE:
        pass
    found: list[Statement | Broken] = []
    quoted = False  # between two lone triple quotes, which were meant to switch old code off
    for item in _pieces(cell, cell.text.translate(repairs.SPACES), line=1):
        if isinstance(item, Broken):
            _blame_definition_above(found, item)
            quoted ^= item.code in ('"""', "'''")
        found.append(_set_aside(item) if quoted or cell.isolated else item)
    return found


def _set_aside(item: Statement | Broken) -> Statement | Broken:
    if isinstance(item, Broken):
        return msgspec.structs.replace(item, aside=True)
    return dataclasses.replace(item, aside=True)


def _blame_definition_above(found: list[Statement | Broken], rest: Broken) -> None:
    """Anything at the margin cuts a definition short. Grading half would hide the cause."""
    message = rest.message
    between: list[ast.stmt] = []
    for index in reversed(range(len(found))):
        above = found[index]
        if isinstance(above, Broken):
            if above.defines:
                return
            message = above.message
        elif isinstance(above.node, ast.FunctionDef | ast.ClassDef):
            if not rest.defines and continues(above.node, between[::-1], rest.code, rest.line):
                found[index] = Broken(above.cell, message, (above.node.name,), aside=above.aside)
            return
        else:
            between.append(above.node)


def _statements(
    cell: Cell, text: str, line: int, repair: str | None = None, aside: bool = False
) -> list[Statement]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        body = ast.parse("\n" * (line - 1) + text).body
        parts = [part for node in body for part in _parts(node, aside)]
    return [
        Statement(cell, node, compile_statement(node, cell.name), repair, aside=set_aside)
        for node, set_aside in parts
        # Compiled alone, any bare string would become the module's docstring.
        if not _is_constant(node) or (node is body[0] and line == 1)
    ]


def _is_constant(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _parts(node: ast.stmt, aside: bool) -> Iterator[tuple[ast.stmt, bool]]:
    """The statements that a node stands for, each with whether `import` passes over it."""
    match node:
        case ast.If(test, body, orelse) if is_main_test(test):
            yield from (part for inner in body for part in _parts(inner, True))
            yield from (part for inner in orelse for part in _parts(inner, aside))
        case ast.Import() | ast.ImportFrom():
            for alias in node.names:  # so that `import torch, numpy` still imports numpy
                single = copy.copy(node)
                single.names = [alias]
                yield single, aside
        case _ if source := _exported_magic(node):
            tree = ast.parse(source)
            for each in ast.walk(tree):
                ast.copy_location(each, node)
            yield from (part for inner in tree.body for part in _parts(inner, aside))
        case _:
            yield node, aside


def _exported_magic(node: ast.stmt) -> str | None:
    """The code behind a magic, which Jupyter's export turns into a call with strings."""
    match node:
        case ast.Expr(
            ast.Call(
                ast.Attribute(attr="run_cell_magic" | "run_line_magic"),
                [ast.Constant(str(magic)), *_, ast.Constant(str(text))],
            )
        ):
            if magic in ("cd", "env", "set_env"):  # the call itself does that
                return None
            return text if magic in ("time", "capture") else _meaning(f"%{magic} {text}") or "pass"
    return None


def _meaning(magic: str) -> str | None:
    """The Python that stands for a line magic, if later code could depend on it."""
    if command := re.match(r"\s*%(cd|env|set_env) +(.+)", magic):
        return f"get_ipython().run_line_magic{command.groups()!r}"
    if script := _RUN.match(magic):
        return f"from {script[1]} import *"
    return _PYLAB if magic.startswith("%pylab") else None


def _pieces(cell: Cell, text: str, line: int, aside: bool = False) -> Iterator[Statement | Broken]:
    text = _dedent(text) + "\n"
    start = scanned = 0
    while start < len(text):
        end, source = _next_statement(text, start)
        scanned += end - start + line  # the parser is given the lines above as blanks
        if scanned > _MAX_SCANNED:
            yield Broken(cell, f"{cell.name} is too damaged to read from line {line} on.", ())
            return
        try:
            repair = None if source == text[start:end] else "leaving out its IPython commands"
            yield from _repaired(cell, source, line, aside, repair)
        except UNPARSABLE as error:
            end = _end_of_damage(text, start, end, error, line)
            end = start + end_of_function(text[start:end])
            source = text[start:end]
            try:
                yield from _repaired(cell, _next_statement(source, 0)[1], line, aside)
            except UNPARSABLE as own_error:
                yield from _remains(cell, source, line, own_error, aside)
        line += text.count("\n", start, end)
        start = end


def _remains(
    cell: Cell, source: str, line: int, error: Exception, aside: bool
) -> list[Statement | Broken]:
    """A broken statement; or, of a block that only wraps others, those others."""
    whole = _broken(cell, source, line, error, aside)
    header = _MAIN_GUARD.match(source) or (_WRAPPER.match(source) if whole.defines else None)
    if aside or not header:
        return [whole]
    block = re.split(r"(?m)^(?:else|elif|except|finally)\b", source[header.end() :])[0]
    inside = list(_pieces(cell, block, line + header[0].count("\n"), aside=True))
    if any(isinstance(item, Broken) for item in inside):
        return inside
    return [*inside, Broken(cell, whole.message, ())]


def _dedent(text: str) -> str:
    """IPython accepts a cell that is indented as a whole."""
    first = re.search(r"^([ \t]*)[^\s#]", text, re.M)
    if not first or not first[1] or re.search(r"^(def|class) ", text, re.M):
        return text
    return re.sub(f"(?m)^{first[1]}", "", text)


def _logical_line_end(text: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] in "([{":
            depth += 1
        elif token[0] in ")]}":
            depth -= 1
        elif token[0] == "\n" and (depth <= 0 or _STARTS_DEFINITION.match(text, token.end())):
            return token.end()
    return len(text)


def _next_statement(text: str, start: int) -> tuple[int, str]:
    """Where the top-level statement at `start` ends, and its text without IPython's syntax.

    Only the start of a logical line can be a magic, so strings and brackets are left alone.
    """
    lines: list[str] = []
    position, begun = start, False
    while position < len(text):
        if begun and _STARTS_STATEMENT.match(text, position):
            break
        line_end = text.find("\n", position) + 1 or len(text)
        magic = _MAGIC.match(text[position : min(line_end, position + 300)])
        if magic and magic["code"] is None:
            end = line_end
            lines.append(f"{magic[1]}{_meaning(magic[0]) or 'pass'}\n")
        else:
            end = _logical_line_end(text, position)
            skipped = magic.start("code") if magic else 0
            kept = magic[1] + (magic["target"] or "") if magic else ""
            lines.append(kept + text[position + skipped : end])
        begun = begun or lines[-1].lstrip()[:1] not in ("", "#", "@")
        position = end
    return position, "".join(lines)


def _repaired(
    cell: Cell, source: str, line: int, aside: bool, done: str | None = None
) -> list[Statement]:
    try:
        return _statements(cell, source, line, done, aside)
    except SyntaxError:
        for repair, text in repairs.attempts(source):
            with suppress(SyntaxError):
                found = _statements(cell, text, line, repair, aside)
                for each in found:
                    each.guessed = repairs.depends_on_tabs(text, source)
                return found
        raise


def _end_of_damage(text: str, start: int, end: int, error: Exception, line: int) -> int:
    """Where to take up again: an open quote or bracket must not swallow what follows."""
    lines = text[start:end].split("\n")[:-1]
    unclosed = "never closed" in str(error) or "unterminated triple" in str(error)
    swallows = unclosed or any(map(_STARTS_DEFINITION.match, lines[1:]))
    stray = -1
    if isinstance(error, IndentationError) and not error.msg.startswith("expected"):
        stray = (error.lineno or 0) - line
    position, first, last = start, "", ""
    for number, each in enumerate(lines):
        if first and swallows and _STARTS_STATEMENT.match(each):
            return position
        # A stray space at the start of a new statement is no fault of the one above.
        if first and number == stray and not _MAIN_GUARD.match(f"{first}\n"):
            compound = first.partition("#")[0].rstrip().endswith(":") or _DEFINED.match(first)
            outside = all(_indent(each) < _indent(x) for x in lines[:number] if _indent(x))
            over = last.startswith("return") and not RETURN.search(text, position, end)
            if not compound or (outside and (_DEFINED.match(each) or over)):
                return position
        if each.lstrip()[:1] not in ("", "#", "@"):
            first, last = first or each, each.lstrip()
        position += len(each) + 1
    return end


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip()) if line.strip() else 0


def _broken(cell: Cell, source: str, line: int, error: Exception, aside: bool) -> Broken:
    code = re.sub(r"(?m)^[ \t]*(#.*)?\n", "", source)
    last = line + source.rstrip().count("\n")
    if isinstance(error, SyntaxError):
        number = min(max(error.lineno or line, line), last)
        reason = re.sub(r" \(detected at line \d+\)", "", error.msg)
    else:
        number, reason = line, "the code is nested too deeply"
    shown = source.split("\n")[number - line].strip()[:120]
    message = f"Syntax error in {cell.name}, line {number}: {reason.rstrip('.')}: {shown}"
    headers = _DEFINED.findall(METHOD.sub("", source))
    outermost = min((len(indent) for indent, _ in headers), default=0)
    defines = [name for indent, name in headers if len(indent) == outermost]
    if (
        not defines
        and not _COMPOUND.match(code)
        and (header := re.match(r"(?:def|\w+ +)?(\w+)\(.*\).*: *\n[ \t]", code[:300]))
    ):
        defines = [header[1]]  # "def", or the space after it, is missing or misspelt
    if target := re.match(
        r"\s*([\w, ]+?) *(?::[^=\n]+)?=(?!=)|\s*(?:from .*)?import (.*)", code[:200]
    ):
        assigns = re.findall(r"\w+", target[1] or target[2])
    else:
        assigns = []
    first = next((n for n, x in enumerate(source.split("\n"), line) if x.strip()[:1] not in "#"), 0)
    return Broken(cell, message, tuple(defines), tuple(assigns), aside, code.rstrip(), first)
