"""Undoes what editors, exports and newer Pythons do to code. It never corrects the student."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress

_STRAY_IMPORT = re.compile(r"(?:(?:#.*)?\n)*[ \t]+(?:import|from) ")
_BARE_STRING = re.compile(r'\A(?:(?:#.*)?\n)*(?=""")')  # Markdown, in Colab's export
_F_STRING = re.compile(r"""\b([fF])(["'])((?:\{[^{}\n]{0,200}\}|(?!\2)[^{\n]){1,500})\2""")
SPACES = {
    **dict.fromkeys([0xA0, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000, *range(0x2000, 0x200B)], " "),
    **dict.fromkeys([0xAD, 0x2060, 0xFEFF, *range(0x200B, 0x2010)], ""),
}
_PUNCTUATION = str.maketrans("“”„‘’−–", '"""\'\'--')


def attempts(source: str) -> Iterator[tuple[str, str]]:
    """Other readings of a statement that does not parse, each after what was done to it."""
    straight = source.translate(_PUNCTUATION)
    unindented = re.sub(r"(?m)^[ \t]+(?=import |from )", "", source)
    readings = {
        "reading a tab as 4 spaces": source.expandtabs(4),
        "reading a tab as 8 spaces": source.expandtabs(8),
        "straightening its quotes and dashes": straight,
        "straightening its quotes, dashes and tabs": straight.expandtabs(4),
        "moving it to the margin": unindented if _STRAY_IMPORT.match(source) else source,
        "restoring a line that Colab commented out": re.sub(r"(?m)^# ( +% )", r"\1", source),
        "taking its backslashes as typed": _BARE_STRING.sub(r"\g<0>r", source, count=1),
        "reading its f-strings as Python 3.12 does": _F_STRING.sub(_requote, source),
    }
    return ((repair, text) for repair, text in readings.items() if text != source)


def depends_on_tabs(read: str, source: str) -> bool:
    """Whether the source also parses with wider tabs, and then means something else."""
    if "\t" in read or "\t" not in source:
        return False
    with suppress(SyntaxError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        trees = (ast.parse(text) for text in (read, source.translate(_PUNCTUATION).expandtabs(8)))
        first, second = ([type(node) for node in ast.walk(tree)] for tree in trees)
        return first != second
    return False


def _requote(string: re.Match[str]) -> str:
    """Before Python 3.12, the braces of an f-string could not hold the quote that encloses it."""
    prefix, quote, inside = string.groups()
    other = "'" if quote == '"' else '"'
    inside = re.sub(r"\{[^{}]*\}", lambda field: field[0].replace(quote, other), inside)
    return f"{prefix}{quote}{inside}{quote}"
