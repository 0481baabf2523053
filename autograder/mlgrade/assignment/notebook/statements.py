"""Which lines of a cell make up each statement. The cell may hold magics, or not compile."""

import re
from collections.abc import Iterator, Sequence

_TOKEN = re.compile(
    r"""(?m)^[ \t]*!(?!=).*"""  # a shell line
    r"""|#.*|(\"\"\"|''')(?:\\[\s\S]|[^\\])*?\1|(["'])(?:\\[\s\S]|[^\\\n])*?\2|\\\n|[][(){}\n]"""
)
_CLAUSE = re.compile(r"\s*(elif|else|except|finally)\b")


def statements(text: str) -> Iterator[tuple[range, int]]:
    """For each statement or clause: its own lines, and the end of its blocks and later clauses."""
    lines, heads = text.split("\n"), list(_logical_lines(text))
    for index, head in enumerate(heads):
        yield head, _end(lines, head, heads[index + 1 :])


def _logical_lines(text: str) -> Iterator[range]:
    start = line = depth = 0
    for token in (found[0] for found in _TOKEN.finditer(text)):
        line += token.count("\n")
        depth = max(0, depth + (token in "([{") - (token in ")]}"))
        if token == "\n" and not depth:
            yield range(start, line)
            start = line
    yield range(start, line + 1)


def _end(lines: Sequence[str], head: range, later: Sequence[range]) -> int:
    first, end = lines[head.start], head.stop
    if not _is_code(first):
        return end
    for each in later:
        line = lines[each.start]
        is_clause = _indent(line) == _indent(first) and _CLAUSE.match(line)
        if is_clause or (line.strip() and _indent(line) > _indent(first)):
            end = each.stop
        elif _is_code(line):
            break
    return end


def _is_code(line: str) -> bool:
    return line.strip()[:1] not in ("", "#")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
