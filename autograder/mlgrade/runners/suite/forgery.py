"""Signs that a submission means to win a test that runs beside it. Only the plain ways show."""

import re
from collections.abc import Iterable

_SIGNS = {
    "an object that equals everything": (
        r"def __eq__\(.*\).*:\s*return True\b|__eq__ *=.*lambda.*: *True\b|mock\b.*\bANY\b"
    ),
    "a change to the tests' own tools": (
        r"\b(unittest|TestCase|_?pytest|testing)(\.\w+)+ *=(?!=)|\.(all|is)close *=(?!=)"
        r"|setattr\(.*\b(unittest|TestCase|_?pytest|testing)\b"
    ),
    "a look into the grader": r"\bmlgrade\.(runners|sandbox)\b|\.f_back\b|\bgc\.get_objects\b",
}


def signs_of_forgery(sources: Iterable[str]) -> set[str]:
    """What these files hold that would earn nothing apart, and could beside."""
    lines = (line for text in sources for line in text.split("\n"))
    code = "\n".join(line[:300] for line in lines if not line.lstrip().startswith("#"))
    return {sign for sign, pattern in _SIGNS.items() if re.search(pattern, code)}
