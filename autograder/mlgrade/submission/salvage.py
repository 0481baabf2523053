"""Compiles each top-level statement that can be compiled, and says what is wrong with the rest."""

import __future__

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.submission import repairs
from mlgrade.submission.document import Cell
from mlgrade.submission.extent import METHOD, RETURN, UNPARSABLE, continues, end_of_function

MAX_STATEMENTS = 2_000
_MAX_SCANNED = 5_000_000  # characters; each open bracket sends the scanner to the end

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
    r"([ \t]*)(?:%(?:time|prun)[ \t]+(?:-\w *\d* +)*(?P<code>.*)"
    r"|(?:^\w[\w, ]*= *)?(?:!(?!=|\s\s|\t)|%%?[A-Za-z]).*"
    r"|\?\?? ?[\w.*%]*[ \t]*$|[\w.]+\?\??[ \t]*$"
    r"|(?:pip3?|conda) +(?:un)?install .*)"
)
_RUN = re.compile(r"""%run +(?:-\w +)*["']?(?:.*/)?([A-Za-z_]\w*)\.py\b""")


class Statement(Struct, frozen=True):
    cell: Cell
    node: ast.stmt
    code: CodeType
    repair: str | None = None  # how its text was changed to make it parse
    main: bool = False  # whether it was taken out of a broken block, such as the `__main__` one
    guessed: bool = False  # whether another repair would have given it another meaning


class Broken(Struct, frozen=True):
    cell: Cell
    message: str
    defines: tuple[str, ...]  # the functions and classes that it seems to define
    assigns: tuple[str, ...] = ()  # the other names that it seems to set
    main: bool = False
    code: str = ""  # without comments and blank lines
    line: int = 0  # where that starts


def compile_statement(node: ast.stmt, filename: str) -> CodeType:
    """Annotations are not evaluated: one that names a missing package should cost nothing."""
    flags = __future__.annotations.compiler_flag
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code: CodeType = compile(ast.Module([node], []), filename, "exec", flags, True, optimize=0)
    return code


def salvage(cell: Cell) -> list[Statement | Broken]:
    """The cell's statements in order. Never raises."""
    try:
        return _statements(cell, cell.text, line=1)
    except UNPARSABLE:
        pass
    found: list[Statement | Broken] = []
    quoted = False  # between two lone triple quotes, which were meant to switch old code off
    for item in _pieces(cell, cell.text.translate(repairs.SPACES), line=1):
        if isinstance(item, Broken):
            _blame_definition_above(found, item)
            quoted ^= item.code in ('"""', "'''")
        found.append(replace(item, main=True) if quoted else item)
        if len(found) > MAX_STATEMENTS:
            break
    return found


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
                found[index] = Broken(above.cell, message, (above.node.name,), main=above.main)
            return
        else:
            between.append(above.node)


def _statements(
    cell: Cell, text: str, line: int, repair: str | None = None, main: bool = False
) -> list[Statement | Broken]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse("\n" * (line - 1) + text)
        nodes = [inner for node in tree.body[: MAX_STATEMENTS + 1] for inner in _unwrap(node)]
    return [
        Statement(cell, node, compile_statement(node, cell.name), repair, main) for node in nodes
    ]


def _unwrap(node: ast.stmt) -> list[ast.stmt]:
    """Jupyter's export keeps the code under a %time or %%time as a string."""
    match node:
        case ast.Expr(
            ast.Call(
                ast.Attribute(attr="run_cell_magic" | "run_line_magic"),
                [ast.Constant("time" | "capture"), *_, ast.Constant(str(source))],
            )
        ):
            tree = ast.parse(source)
            for inner in ast.walk(tree):
                ast.copy_location(inner, node)
            return tree.body
    return [node]


def _pieces(cell: Cell, text: str, line: int, main: bool = False) -> Iterator[Statement | Broken]:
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
            yield from _repaired(cell, source, line, main, repair)
        except UNPARSABLE as error:
            end = _end_of_damage(text, start, end, error, line)
            end = start + end_of_function(text[start:end])
            source = text[start:end]
            try:
                yield from _repaired(cell, _next_statement(source, 0)[1], line, main)
            except UNPARSABLE as own_error:
                yield from _remains(cell, source, line, own_error, main)
        line += text.count("\n", start, end)
        start = end


def _remains(
    cell: Cell, source: str, line: int, error: Exception, main: bool
) -> list[Statement | Broken]:
    """A broken statement; or, of a block that only wraps others, those others."""
    whole = _broken(cell, source, line, error, main)
    header = _MAIN_GUARD.match(source) or (_WRAPPER.match(source) if whole.defines else None)
    if main or not header:
        return [whole]
    block = re.split(r"(?m)^(?:else|elif|except|finally)\b", source[header.end() :])[0]
    inside = list(_pieces(cell, block, line + header[0].count("\n"), main=True))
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
            script = _RUN.match(magic[0])
            lines.append(f"from {script[1]} import *\n" if script else f"{magic[1]}pass\n")
        else:
            end = _logical_line_end(text, position)
            skipped = magic.start("code") if magic else 0
            lines.append((magic[1] if magic else "") + text[position + skipped : end])
        begun = begun or lines[-1].lstrip()[:1] not in ("", "#", "@")
        position = end
    return position, "".join(lines)


def _repaired(
    cell: Cell, source: str, line: int, main: bool, done: str | None = None
) -> list[Statement | Broken]:
    try:
        return _statements(cell, source, line, done, main)
    except SyntaxError:
        for repair, text in repairs.attempts(source):
            with suppress(SyntaxError):
                found = _statements(cell, text, line, repair, main)
                guessed = repairs.depends_on_tabs(text, source)
                return [replace(each, guessed=guessed) for each in found]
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


def _broken(cell: Cell, source: str, line: int, error: Exception, main: bool) -> Broken:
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
    return Broken(cell, message, tuple(defines), tuple(assigns), main, code.rstrip(), first)
