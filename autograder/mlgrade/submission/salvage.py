"""Compiles each top-level statement that can be compiled, and says what is wrong with the rest."""

import __future__

import ast
import re
import warnings
from collections.abc import Iterator
from types import CodeType

from msgspec import Struct

from mlgrade.submission.document import Cell

MAX_STATEMENTS = 5_000

# Besides SyntaxError, very deep or long expressions exhaust the parser in these ways.
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)
_TOKEN = re.compile(
    r'''"""(?:[^"\\]|\\.|"(?!""))*(?:"""|\\?\Z)'''
    r"""|'''(?:[^'\\]|\\.|'(?!''))*(?:'''|\\?\Z)"""
    r"""|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|#[^\n]*|\\\n|[][(){}\n]""",
    re.S,
)
_STARTS_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
_STARTS_DEFINITION = re.compile(r"(?:async +)?def\b|class\b|import\b|from +[\w.]+ +import\b")
_DEFINED = re.compile(r"^([ \t]*)(?:async +)?(?:[Dd]ef|class)[ \t]+(\w+)", re.M)
_MAGIC = re.compile(
    r"([ \t]*)(?:%(?:time|timeit|prun)[ \t]+(?:-\w *\d* +)*(?P<code>.*)"
    r"|(?:[\w, ]+= *)?(?:!(?!=)|%%?[A-Za-z]).*|\?.*|[\w.]+\?\??[ \t]*$"
    r"|(?:pip3?|conda) +(?:un)?install .*)"
)
_SPACES = {
    **dict.fromkeys([0xA0, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000, *range(0x2000, 0x200B)], " "),
    **dict.fromkeys([0xAD, 0x2060, 0xFEFF, *range(0x200B, 0x2010)], ""),
}
_PUNCTUATION = str.maketrans("“”„‘’−–", '"""\'\'--')


class Statement(Struct, frozen=True):
    cell: Cell
    node: ast.stmt
    code: CodeType
    repair: str | None = None  # how its text was changed to make it parse


class Broken(Struct, frozen=True):
    cell: Cell
    message: str
    defines: tuple[str, ...]  # the functions and classes that it seems to define
    assigns: tuple[str, ...] = ()  # the other names that it seems to set
    orphan: bool = False  # whether it looks like the end of the function above


def compile_statement(node: ast.stmt, filename: str) -> CodeType:
    """Annotations are not evaluated: one that names a missing package should cost nothing."""
    flags = __future__.annotations.compiler_flag
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(ast.Module([node], []), filename, "exec", flags, True, optimize=0)


def salvage(cell: Cell) -> list[Statement | Broken]:
    """The cell's statements in order. Never raises."""
    try:
        return _statements(cell, cell.text, line=1)
    except _UNPARSABLE:
        pass
    found: list[Statement | Broken] = []
    for item in _pieces(cell):
        above = found[-1] if found else None
        if (
            isinstance(item, Broken)
            and item.orphan
            and isinstance(above, Statement)
            and isinstance(above.node, ast.FunctionDef)
            and not isinstance(above.node.body[-1], ast.Return)
        ):
            # Grading the first half of a function would hide the real cause.
            found[-1] = Broken(cell, item.message, (above.node.name,))
        found.append(item)
        if len(found) > MAX_STATEMENTS:
            break
    return found


def _statements(
    cell: Cell, text: str, line: int, repair: str | None = None
) -> list[Statement | Broken]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse("\n" * (line - 1) + text)
        nodes = [inner for node in tree.body[: MAX_STATEMENTS + 1] for inner in _unwrap(node)]
    return [Statement(cell, node, compile_statement(node, cell.name), repair) for node in nodes]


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


def _pieces(cell: Cell) -> Iterator[Statement | Broken]:
    text = _dedent(cell.text.translate(_SPACES)) + "\n"
    start, line = 0, 1
    while start < len(text):
        end, source = _next_statement(text, start)
        try:
            yield from _repaired(cell, source, line)
        except _UNPARSABLE as error:
            end = _end_of_damage(text, start, end, error, line)
            try:
                yield from _repaired(cell, _next_statement(text[start:end], 0)[1], line)
            except _UNPARSABLE as own_error:
                yield _broken(cell, text[start:end], line, own_error)
        line += text.count("\n", start, end)
        start = end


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
        magic = _MAGIC.match(text[position : text.find("\n", position)])
        if magic and magic["code"] is None:
            end = position + magic.end() + 1
            lines.append(f"{magic[1]}pass\n")
        else:
            end = _logical_line_end(text, position)
            skipped = magic.start("code") if magic else 0
            lines.append((magic[1] if magic else "") + text[position + skipped : end])
        begun = begun or lines[-1].lstrip()[:1] not in ("", "#", "@")
        position = end
    return position, "".join(lines)


def _repaired(cell: Cell, source: str, line: int) -> list[Statement | Broken]:
    """Undo what editors and word processors do to code, but never guess at what it means."""
    try:
        return _statements(cell, source, line)
    except SyntaxError:
        straight = source.translate(_PUNCTUATION)
        for repair, text in (
            ("reading a tab as 4 spaces", source.expandtabs(4)),
            ("reading a tab as 8 spaces", source.expandtabs(8)),
            ("straightening its quotes and dashes", straight),
            ("straightening its quotes, dashes and tabs", straight.expandtabs(4)),
            ("restoring a line that Colab commented out", re.sub(r"(?m)^# ( +% )", r"\1", source)),
        ):
            try:
                if text != source:
                    return _statements(cell, text, line, repair)
            except SyntaxError:
                continue
        raise


def _end_of_damage(text: str, start: int, end: int, error: Exception, line: int) -> int:
    """Where to take up again: an open quote or bracket must not swallow what follows."""
    lines = text[start:end].split("\n")[:-1]
    unclosed = "never closed" in str(error) or "unterminated triple" in str(error)
    swallows = unclosed or sum(bool(_STARTS_DEFINITION.match(each)) for each in lines[1:]) > 0
    stray = (error.lineno or 0) - line if isinstance(error, IndentationError) else -1
    position, begun = start, False
    for number, each in enumerate(lines):
        if begun and swallows and _STARTS_STATEMENT.match(each):
            return position
        if begun and number == stray and _DEFINED.match(each) and "expected an" not in str(error):
            return position  # a def with a stray space before it is no fault of the one above
        begun = begun or each.lstrip()[:1] not in ("", "#", "@")
        position += len(each) + 1
    return end


def _broken(cell: Cell, source: str, line: int, error: Exception) -> Broken:
    code = re.sub(r"(?m)^[ \t]*(#.*)?\n", "", source)
    last = line + source.rstrip().count("\n")
    if isinstance(error, SyntaxError):
        number = min(max(error.lineno or line, line), last)
        reason = re.sub(r" \(detected at line \d+\)", "", error.msg)
    else:
        number, reason = line, "the code is nested too deeply"
    shown = source.split("\n")[number - line].strip()[:120]
    message = f"Syntax error in {cell.name}, line {number}: {reason.rstrip('.')}: {shown}"
    headers = _DEFINED.findall(source)
    outermost = min((len(indent) for indent, _ in headers), default=0)
    defines = [name for indent, name in headers if len(indent) == outermost]
    if not defines and (header := re.match(r"(?:def)?(\w+)\(.*\).*:[ \t]*\n[ \t]", code)):
        defines = [header[1]]  # "def", or the space after it, is missing
    if target := re.match(r"\s*([\w, ]+?) *(?::[^=\n]+)?=(?!=)|\s*(?:from .*)?import (.*)", code):
        assigns = re.findall(r"\w+", target[1] or target[2])
    else:
        assigns = []
    orphan = not defines and bool(re.search(r"^[ \t]*return\b", code, re.M))
    return Broken(cell, message, tuple(defines), tuple(assigns), orphan)
