"""Splits a script or a notebook into code and prose, going by its content and not its name."""

import importlib.util
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from mlgrade.text import decode

MAX_CODE_CHARACTERS = 1_000_000
MAX_CODE_LINES = 50_000

_PYTHON_MAGICS = {"time", "capture", "prun", "debug", "memit"}
_ISOLATING_MAGICS = {"timeit", "python", "python3"}
_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*%%[ \t]*(\w+)(.*)")
_COLAB_MAGIC = re.compile(r"^(# Commented out IPython magic.*\n)((?:#.*(?:\n|\Z))+)", re.M)
_CODING_LINE = re.compile(rb"(?:.{0,200}\n)?[ \t]*#.{0,200}coding[:=]")
_USES_NUMPY = re.compile(r"\bnp\.\w")
_SETS_NUMPY = re.compile(r"\bas\s+np\b")
_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"PK\3\4": "a Word or other zipped document",
    b"\xd0\xcf\x11\xe0": "a Word document",
    b"{\\rtf": "a rich-text document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x1f\x8b": "a gzip archive, and only zips are opened",
    b"Rar!": "a RAR archive, and only zips are opened",
    b"7z\xbc\xaf": "a 7z archive, and only zips are opened",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
}


class Cell(Struct, frozen=True, dict=True):
    """A notebook's code cell, or a whole script. Lines keep the student's numbering."""

    name: str  # "losses.py" or "hw.ipynb, cell 4"
    text: str
    writes: str | None = None  # the target of %%writefile, or of the kit's %%module
    isolated: bool = False  # the kernel forgets what the cell sets, as under %%timeit

    @cached_property
    def lines(self) -> list[str]:
        """Its text, a line at a time."""
        return self.text.split("\n")


class Document(Struct, frozen=True):
    """A script or a notebook."""

    cells: tuple[Cell, ...] = ()
    prose: str = ""  # the Markdown cells
    notebook: bool = False
    damaged: bool = False  # the notebook is not valid JSON, so cells may be missing
    lacks_numpy: bool = False  # so an import of it was put first
    unusable: str | None = None  # what the file is, when it is no code: "a PDF"


def describe(data: bytes) -> str | None:
    """What a file is, if its first bytes show that it is not code."""
    head = data[:256].lstrip()
    if not head and not data.strip():
        return "empty"
    return next((kind for mark, kind in _SIGNATURES.items() if head.startswith(mark)), None)


def read_document(path: str, data: bytes) -> Document:
    """The code and the prose in a file. Never raises."""
    if kind := describe(data):
        return Document(unusable=kind)
    text = decode(data)
    if _CODING_LINE.match(data):
        with suppress(SyntaxError, ValueError, LookupError):  # as `import` reads it, if it can
            text = importlib.util.decode_source(data)
    if re.match(r'\s*\{\s*"', text) and '"cell_type"' in text:
        document = _notebook(path, text)
        return _too_long("\n".join(cell.text for cell in document.cells)) or document
    return _too_long(text) or _script(path, text)


def _too_long(code: str) -> Document | None:
    if len(code) <= MAX_CODE_CHARACTERS and code.count("\n") <= MAX_CODE_LINES:
        return None
    limit = f"{MAX_CODE_LINES:,} lines or {MAX_CODE_CHARACTERS:,} characters"
    return Document(unusable=f"over the limit of {limit} of code")


def _script(path: str, text: str) -> Document:
    def restore(match: re.Match[str]) -> str:
        lines = re.sub(r"(?m)^# (?=%pylab\b|%run )", "", match[2]).splitlines(keepends=True)
        start = next((n for n, line in enumerate(lines) if line.startswith("# %%")), len(lines))
        cell = code_cell(path, re.sub(r"(?m)^# ?", "", "".join(lines[start:])))
        if cell is None or (cell.isolated and "def " not in cell.text):
            return match[1] + "".join(lines)
        return match[1] + "".join(lines[:start]) + cell.text

    # Colab's export comments out the whole of a %%time cell, and turns Markdown into strings.
    text = _COLAB_MAGIC.sub(restore, text.replace("\0", "").rstrip("\x1a"))
    prose = [*_bare_strings(f"\n\n{text}\n"), *_commented_answers(text)]
    return Document((Cell(path, text),), "\n\n".join(prose))


def _commented_answers(text: str) -> Iterator[str]:
    """Jupyter's and VS Code's exports turn Markdown into comments."""
    for comments in re.split(r"(?m)^(?:[^#\n].*|# In\[.*|# %%(?! \[markdown).*)$", text):
        if re.search(r"(?im)^# #+ *answer\b", comments):
            yield "<!-- handout -->\n" + re.sub(r"(?m)^#(?: %%.*| ?)", "", comments)


def _bare_strings(text: str) -> Iterator[str]:
    """Taken as typed, since Markdown's backslashes are LaTeX and not Python's escapes."""
    end = 0
    while (start := text.find('\n\n"""', end)) >= 0 and (end := text.find('"""\n', start + 5)) >= 0:
        yield text[start + 5 : end]


def _notebook(path: str, text: str) -> Document:
    try:
        notebook = json.loads(text, strict=False)
        listed = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
        raw = [(c.get("cell_type"), c.get("source", c.get("input"))) for c in listed]
        damaged = False
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        raw, damaged = list(readable_cells(text)), True
    cells, prose = [], []
    for number, (kind, source) in enumerate(raw, 1):
        if kind != "code":
            prose.append(cell_text(source))
        elif cell := code_cell(f"{path}, cell {number}", cell_text(source)):
            cells.append(cell)
    # A kernel remembers the import in a deleted cell, so its student never sees that it is gone.
    lines = [line.partition("#")[0] for cell in cells for line in cell.text.split("\n")]
    lacks_numpy = any(map(_USES_NUMPY.search, lines)) and not any(map(_SETS_NUMPY.search, lines))
    cells[:0] = [Cell(f"{path}, cell 0", "import numpy as np")] * lacks_numpy
    return Document(tuple(cells), "\n\n".join(prose), True, damaged, lacks_numpy)


def readable_cells(text: str) -> Iterator[tuple[object, object]]:
    """What can be had from a notebook that was cut short or holds a merge conflict."""
    decoder = json.JSONDecoder(strict=False)
    cell: dict[str, object] = {}
    for count, key in enumerate(re.finditer(r'(?<!\\)"(cell_type|source)"\s*:\s*', text)):
        if count > 5000:
            return
        cell[key[1]] = None
        with suppress(ValueError, RecursionError):
            cell[key[1]] = decoder.raw_decode(text[key.end() : key.end() + 100_000])[0]
        if len(cell) == 2:
            yield cell.pop("cell_type"), cell.pop("source")


def cell_text(source: object) -> str:
    """The text of a cell, however its source was stored."""
    parts = source if isinstance(source, list) else [source]
    lines = [part for part in parts if isinstance(part, str)]
    # Some tools write the list of lines without their line ends.
    text = ("" if any("\n" in line or "\r" in line for line in lines) else "\n").join(lines)
    return decode(text.replace("\0", "").encode("utf-8", "replace"))


def code_cell(name: str, text: str) -> Cell | None:
    """The cell without its %%magic lines, or None if it is in another language."""
    writes, isolated = None, False
    for _ in range(5):
        if not (magic := _CELL_MAGIC.match(text)):
            break
        if magic[1] in ("writefile", "file", "module") and magic[2].strip().endswith(".py"):
            writes = magic[2].split()[-1]
        elif magic[1] in _ISOLATING_MAGICS:
            isolated = True
        elif magic[1] not in _PYTHON_MAGICS:
            return None
        start = text.rfind("\n", 0, magic.end()) + 1
        text = f"{text[:start]}# {text[start:]}"
    return Cell(name, text, writes, isolated)
