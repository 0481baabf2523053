"""A solution file with `### BEGIN SOLUTION` markers: what is blanked, and what stands in for it."""

import ast
import io
import re
import tokenize
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec import Struct

from mlgrade.errors import StaffError

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
PROMPT = "# YOUR CODE HERE"
# In capitals a marker may have words after it. "# End solution of the dual" is a comment.
_MARKER = re.compile(r"#+\s*(?:(?:BEGIN|END) SOLUTION\b|(?i:(?:BEGIN|END)[\s_-]+SOLUTIONS?)\W*$)")
_CUT = "# (a note for staff)"  # holds the place of a line that is cut from a docstring
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)


class Region(Struct, frozen=True):
    """Lines that students do not get. They count from 1, and `last` is one of them."""

    first: int
    last: int
    indent: str = ""
    filler: tuple[str, ...] = ()  # the lines that take their place; none if they hold no code


class Scaffold(Struct, frozen=True):
    """A marked file."""

    lines: list[str]
    regions: tuple[Region, ...]

    def hides(self, line: int) -> bool:
        """Whether students do not get this line."""
        return any(region.first <= line <= region.last for region in self.regions)

    def has_blank(self, node: ast.stmt) -> bool:
        """Whether students write any of this statement."""
        first, last = extent(node)
        return any(r.filler and r.first <= last and first <= r.last for r in self.regions)

    def text(self, first: int = 1, last: int | None = None, *, solved: bool = False) -> str:
        """These lines as students get them; or `solved`, with markers where nbgrader cuts."""
        starts = {region.first: region for region in self.regions}
        kept: list[str] = []
        for number, line in enumerate(self.lines[first - 1 : last], first):
            if (region := starts.get(number)) and region.filler and solved:
                own = self.lines[number - 1 : region.last]
                code = [each for each in own if not _MARKER.match(each.lstrip())]
                kept += [region.indent + BEGIN, *code, region.indent + END]
            elif region:
                kept += [region.indent + each for each in region.filler]
            elif not self.hides(number):
                kept.append(line)
        return "\n".join(kept).strip("\n")

    def whole(self, node: ast.stmt) -> tuple[int, int]:
        """A statement's first and last line, widened so that no region is cut."""
        first, last = extent(node)
        touched = [r for r in self.regions if r.first <= last and first <= r.last]
        return min([first, *(r.first for r in touched)]), max([last, *(r.last for r in touched)])


def extent(node: ast.stmt) -> tuple[int, int]:
    """A statement's first and last line, with its decorators."""
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
    return first, node.end_lineno or first


def bound(node: ast.AST) -> list[str]:
    """The names that a statement sets in its own scope, other than by importing."""
    if isinstance(node, _DEFINITIONS):
        return [node.name]
    if isinstance(node, ast.Name):
        return [node.id] if isinstance(node.ctx, ast.Store) else []
    inner = () if isinstance(node, ast.comprehension) else ast.iter_child_nodes(node)
    return [name for child in inner for name in bound(child)]


def read_scaffold(text: str, path: Path, asked: Collection[str] = ()) -> Scaffold | None:
    """None for a file without markers. An `asked` name keeps its place, even inside a region."""
    if not re.search(r"(?i)#.*sol", text):
        return None
    try:
        tree = ast.parse(text)
    except SyntaxError as error:
        raise StaffError(f"{path}, line {error.lineno}: {error.msg}.") from None
    if not (spans := marked_spans(text, path)):
        return None
    lines = _without_notes(text.split("\n"), tree)
    shipped = {
        node.id
        for node in ast.walk(tree)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        if not any(first < node.lineno < last for first, last in spans)
    }
    regions = [
        region
        for first, last in spans
        for region in _regions(tree, lines, first, last, {*asked, *shipped}, path)
    ]
    whole = Scaffold(lines, tuple(regions))
    gone = [Region(n, n) for n, line in enumerate(lines, 1) if line == _CUT and not whole.hides(n)]
    return Scaffold(lines, (*regions, *gone))


def marked_spans(text: str, path: Path) -> list[tuple[int, int]]:
    """The lines of each pair of markers. Text inside a string is no marker."""
    spans, start = [], 0
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type != tokenize.COMMENT:
            continue
        number, where = token.start[0], f"{path}, line {token.start[0]}"
        if not _MARKER.match(token.string):
            if _is_misspelt(token.string):
                raise StaffError(f"{where}: the markers are '{BEGIN}' and '{END}'.")
        elif token.line[: token.start[1]].strip():
            raise StaffError(f"{where}: a marker needs a line of its own.")
        elif token.string.lstrip("# \t")[0] in "Bb":
            if start:
                raise StaffError(f"{where}: the '{BEGIN}' at line {start} has no '{END}'.")
            start = number
        elif not start:
            raise StaffError(f"{where}: this '{END}' has no '{BEGIN}'.")
        else:
            spans.append((start, number))
            start = 0
    if start:
        raise StaffError(f"{path}, line {start}: this '{BEGIN}' has no '{END}'.")
    return spans


def _is_misspelt(comment: str) -> bool:
    import difflib

    words = comment.strip("# \t").replace("START", "BEGIN").replace("STOP", "END")
    return comment[:3] == "###" and bool(
        difflib.get_close_matches(words, [BEGIN[4:], END[4:]], 1, 0.9)
    )


def _without_notes(lines: list[str], tree: ast.Module) -> list[str]:
    """Each docstring ends at its "Solution:" line, as in a stub. Lines keep their numbers."""
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, *_DEFINITIONS)) and ast.get_docstring(node):
            first, last = extent(node.body[0])
            notes = (n for n in range(first, last) if re.match(r"(?i)\s*Solution:", lines[n]))
            if re.match(r"(?i)\s*Solution:", ast.get_docstring(node) or ""):  # it is all a note
                before = lines[first - 1].encode()[: node.body[0].col_offset].decode()
                after = lines[last - 1].encode()[node.body[0].end_col_offset :].decode()
                lines[first - 1 : last] = [before + '"' * 6 + after, *[_CUT] * (last - first)]
            elif (note := next(notes, None)) and (
                quotes := re.search("\"{3}|'{3}", lines[first - 1])
            ):
                while not lines[note - 1].strip():
                    note -= 1
                closing = _indent(lines[first - 1]) + quotes[0]
                lines[note:last] = [closing, *[_CUT] * (last - note - 1)]
    return lines


def _regions(
    tree: ast.Module, lines: list[str], first: int, last: int, needed: set[str], path: Path
) -> list[Region]:
    inside = list(_within(tree, first, last, path))
    owners = {_owner(tree, node.lineno, node) for node in inside} or {_owner(tree, first, None)}
    if len(owners) > 1:
        raise StaffError(
            f"{path}, line {first}: this region runs past the end of the function or class in "
            f"which it begins. Put '{END}' there."
        )
    (owner,) = owners
    code = [line for line in lines[first : last - 1] if _is_code(line)]
    indent = _indent([*code, lines[first - 1]][0])
    attempts = [
        [Region(first, last, indent, (PROMPT, *more))]
        # The last two are for a region inside brackets.
        for more in (
            ["raise NotImplementedError()" if _is_function(owner) else "pass"],
            [],
            ["..."],
        )
    ]
    if not _is_function(owner):
        attempts.insert(0, list(_outer(inside, lines, first, last, needed, owner is not None)))
    for regions in attempts:
        try:
            ast.parse(Scaffold(lines, tuple(regions)).text())
        except SyntaxError:
            continue
        if any(region.filler for region in regions):
            return regions
    raise StaffError(f"{path}, line {first}: without this region, the file is not valid Python.")


def _within(node: ast.AST, first: int, last: int, path: Path) -> Iterator[ast.stmt]:
    """The outermost statements that lie between two markers."""
    for child in ast.iter_child_nodes(node):
        start, end = extent(child) if isinstance(child, ast.stmt) else (0, last)
        if first < start < last < end:
            raise StaffError(
                f"{path}, line {last}: this region ends inside the statement that begins at line "
                f"{start}. Put all of that statement, or only its body, between the markers."
            )
        if isinstance(child, ast.stmt) and first < start < last:
            yield child
        elif start < first <= end and not isinstance(child, ast.expr):
            yield from _within(child, first, last, path)


def _owner(tree: ast.Module, line: int, but: ast.stmt | None) -> ast.stmt | None:
    """The innermost function or class around a line."""
    around = [
        node
        for node in ast.walk(tree)
        if isinstance(node, _DEFINITIONS) and node is not but
        if node.lineno <= line <= extent(node)[1]
    ]
    return around[-1] if around else None


def _outer(
    statements: list[ast.stmt],
    lines: list[str],
    first: int,
    last: int,
    needed: set[str],
    in_class: bool,
) -> Iterator[Region]:
    """Outside a function, a definition that others use keeps its signature and docstring."""

    def is_needed(name: str) -> bool:
        return (name[0] != "_" or name.endswith("__")) if in_class else name in needed

    def gap(start: int, end: int) -> Iterator[Region]:
        filled = [n for n in range(start, end + 1) if lines[n - 1].strip()]
        own = [node for node in statements if start <= node.lineno <= end]
        names = dict.fromkeys(name for node in own for name in bound(node) if is_needed(name))
        if own:
            filler = (PROMPT, *(f"{name} = ..." for name in names))
            yield Region(filled[0], filled[-1], _indent(lines[own[0].lineno - 1]), filler)
        elif filled:
            yield Region(filled[0], filled[-1])

    for node in statements:
        if not (isinstance(node, _DEFINITIONS) and is_needed(node.name)):
            continue
        body = node.body[ast.get_docstring(node) is not None :]
        start, end = extent(node)
        if body and lines[body[0].lineno - 1].encode()[: body[0].col_offset].strip():
            continue  # its body is on the line of its signature
        yield from gap(first, start - 1)
        first, head = end + 1, extent(body[0])[0] - 1 if body else end
        while body and not _is_code(lines[head - 1]):
            head -= 1
        if isinstance(node, ast.ClassDef):
            inner = list(_outer(body, lines, head + 1, end, needed, True))
            if len(inner) == 1 and inner[0].filler == (PROMPT,):
                inner = [Region(head + 1, end, inner[0].indent, (PROMPT, "pass"))]
            yield from inner
        elif body:
            indent = _indent(lines[body[0].lineno - 1])
            yield Region(head + 1, end, indent, (PROMPT, "raise NotImplementedError()"))
    yield from gap(first, last)


def _is_function(node: ast.stmt | None) -> bool:
    return isinstance(node, _FUNCTIONS)


def _is_code(line: str) -> bool:
    return line.strip()[:1] not in ("", "#")


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
