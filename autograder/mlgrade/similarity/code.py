"""Python as fingerprints that names, comments, layout and order do not change.

It reads tokens and not a syntax tree, so a function with a syntax error is compared like any other.
"""

import builtins
import keyword
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from msgspec import Struct

from mlgrade.similarity.parts import Fingerprint, Part, Token, fingerprint, runs
from mlgrade.submission.document import Cell

TOP_LEVEL = "outside the functions"
_RUN = 6  # tokens in a fingerprint; brackets, commas, dots and colons are not counted
_SHORTEST_STATEMENT = 3

_LEXEME = re.compile(
    r"""(?P<skip>\#[^\n]*|\\\n|^[ \t]*[%!][A-Za-z%][^\n]*"""
    r"""|[rRbBuUfF]{0,2}(?:\"\"\".*?\"\"\"|'''.*?'''|(?:\"\"\"|''')[^\n]*))"""
    r"""|(?P<string>[rRbBuUfF]{0,2}(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'))"""
    r"|(?P<number>(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    r"|(?P<name>\w+)"
    r"|(?P<sign>(?:\*\*|//|[-+*/%@<>=!&|^:])=|\*\*|//|->|\S|\n)",
    re.DOTALL | re.MULTILINE,
)
_DEFINITION = re.compile(r"^[ \t]*(?:async +)?def +\w+ *\(", re.MULTILINE)
_PUNCTUATION = frozenset("(),.:]}")
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_BUILT_IN = frozenset(dir(builtins))

Statement = list[re.Match[str]]


class GivenCode(Struct, frozen=True):
    """What is nobody's own."""

    names: frozenset[str] = frozenset()  # of its functions, which students cannot rename
    statements: frozenset[int] = frozenset()


class _Block(Struct):
    title: str
    cell: Cell
    start: int
    parameters: list[str] = []
    statements: list[Statement] = []


class _Names(Struct, frozen=True):
    fixed: Collection[str]  # the given functions
    imported: dict[str, str]  # alias -> the name at its origin


def given_code(files: Iterable[Sequence[Cell]]) -> GivenCode:
    """The functions and statements of these files."""
    read = [_blocks(cells) for cells in files]
    fixed = frozenset(b.title.rpartition(".")[2] for blocks, _ in read for b in blocks)
    statements = (
        fingerprint(_tokens(statement, _Names(fixed, imported)))
        for blocks, imported in read
        for block in blocks
        for statement in block.statements
    )
    return GivenCode(fixed, frozenset(statements))


def code_parts(cells: Sequence[Cell], given: GivenCode) -> list[Part]:
    """The functions of one file, and the code around them, less the statements that were given."""
    blocks, imported = _blocks(cells)
    names, parts = _Names(given.names, imported), []
    for block in blocks:
        # Which argument goes where is part of the code, whatever the arguments are called.
        positions = {name: f"argument {n}" for n, name in enumerate(block.parameters)}
        tokens: list[Token] = []
        hashes = []
        whole = []  # these survive when statements are shuffled, or others are put between them
        statements = [_tokens(statement, names) for statement in block.statements]
        read = {t.form for own in statements for t in own[_assigns(own) :]}
        for own in statements:
            if fingerprint(own) in given.statements or _is_padding(own, read, block):
                continue
            own = [
                Token(positions[t.form], t.start, t.end)
                if t.variable and t.form in positions
                else t
                for t in own
            ]
            hashes.append(fingerprint(own))
            if len(own) >= _SHORTEST_STATEMENT:
                whole.append(Fingerprint(hashes[-1], len(tokens), len(tokens) + len(own)))
            tokens += own
        if prints := (*runs(tuple(tokens), _RUN), *whole):
            part = Part(
                title=block.title,
                kind="code",
                place=block.cell.name,
                source=block.cell.text,
                start=block.start,
                end=block.statements[-1][-1].end(),
                tokens=tuple(tokens),
                fingerprints=prints,
                statements=tuple(hashes),
            )
            parts.append(part)
    return parts


def _is_padding(statement: list[Token], read: set[str], block: _Block) -> bool:
    """Whether it only prints, or sets a local variable that nothing reads."""
    if _assigns(statement):
        # Outside a function, such a variable may be the answer to a question.
        return statement[0].form not in read and block.title != TOP_LEVEL
    return [token.form for token in statement[:1]] == ["print"]


def _assigns(statement: list[Token]) -> bool:
    return len(statement) > 1 and statement[0].variable and statement[1].form == "="


def _blocks(cells: Sequence[Cell]) -> tuple[list[_Block], dict[str, str]]:
    """Each function or method with its statements, and the names that the file imports."""
    blocks: list[_Block] = []
    imported: dict[str, str] = {}
    for cell in cells:
        block, margin, owner = None, -1, ""  # the open block, its `def`'s indent, and its class
        for statement in _statements(cell.text):
            words = [lexeme[0] for lexeme in statement if lexeme[0] != "async"] or [""]
            start = statement[0].start()
            indent = start - cell.text.rfind("\n", 0, start) - 1
            if indent <= margin:
                block, margin = None, -1
            owner = owner if indent else ""
            if words[0] in ("import", "from"):
                imported |= _imports(words)
            elif words[0] == "class" and words[1:] and margin < 0:
                block, owner = None, f"{words[1]}."
            elif words[0] == "def" and words[1:]:
                parameters, body = _header(statement)
                if margin < 0:
                    blocks.append(
                        block := _Block(owner + words[1], cell, start - indent, parameters)
                    )
                    margin = indent
                if block and body:
                    block.statements.append(body)
            elif words[0] != "pass" and any(lexeme.lastgroup != "string" for lexeme in statement):
                if block is None:
                    blocks.append(block := _Block(TOP_LEVEL, cell, start - indent))
                block.statements.append(statement)
    return blocks, imported


def _statements(text: str) -> Iterator[Statement]:
    """Every `def` starts afresh, so that an open quote or bracket spoils only its own function."""
    starts = [0, *(found.start() for found in _DEFINITION.finditer(text)), len(text)]
    for start, end in pairwise(starts):
        lexemes = [m for m in _LEXEME.finditer(text, start, end) if m.lastgroup != "skip"]
        balanced = sum(_DEPTH.get(lexeme[0], 0) for lexeme in lexemes) == 0
        statement: Statement = []
        depth = 0
        for lexeme in lexemes:
            depth += _DEPTH.get(lexeme[0], 0)
            if lexeme[0] not in ("\n", ";"):
                statement.append(lexeme)
            elif statement and (depth <= 0 or not balanced):
                yield statement
                statement = []
        if statement:
            yield statement


def _header(statement: Statement) -> tuple[list[str], Statement]:
    """The parameters of a `def`, and any code after its colon."""
    parameters, depth = [], 0
    for position, (before, lexeme) in enumerate(pairwise(statement), 1):
        depth += _DEPTH.get(lexeme[0], 0)
        if depth == 1 and lexeme.lastgroup == "name" and before[0] in ("(", ",", "*", "**"):
            parameters.append(lexeme[0])
        elif depth == 0 and lexeme[0] == ":":
            return parameters, statement[position + 1 :]
    return parameters, []


def _imports(words: list[str]) -> dict[str, str]:
    listed = " ".join(words).partition("import ")[2]
    found = re.findall(r"(\w+)((?: \. \w+)*)(?: as (\w+))?", listed)
    return {alias or name: name for name, _, alias in found}


def _tokens(statement: Statement, names: _Names) -> list[Token]:
    words = ["", "", *(lexeme[0] for lexeme in statement), ""]
    if words[3:4] == [":"] and "=" in words and not keyword.iskeyword(words[2]):
        return _tokens([statement[0], *statement[words.index("=") - 2 :]], names)  # `x: int = 0`
    tokens, depth = [], 0
    for position, lexeme in enumerate(statement):
        owner, before, form, after = words[position : position + 4]
        depth += _DEPTH.get(form, 0)
        variable = False
        if form in _PUNCTUATION:
            continue
        if lexeme.lastgroup == "string":
            form = "a string"
        elif lexeme.lastgroup == "number":
            with suppress(ValueError):
                form = repr(float(form))
        elif lexeme.lastgroup == "name" and before == ".":
            variable = owner == "self" and form not in names.fixed
        elif form in names.imported:
            if after == ".":  # np.exp, numpy.exp and exp are one
                continue
            form = names.imported[form]
        elif lexeme.lastgroup == "name":
            called = after == "(" and (form in _BUILT_IN or form in names.fixed)
            variable = not (called or keyword.iskeyword(form) or (depth > 0 and after == "="))
        tokens.append(Token(form, lexeme.start(), lexeme.end(), variable))
    return tokens
