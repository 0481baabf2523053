"""A last line by which a page of the kit shows that the student has not changed it."""

import hashlib
import re

_SEAL = re.compile(r"<!-- mlgrade page (\w+) -->")


def sealed(text: str) -> str:
    """Markdown or HTML, with a comment that holds a digest of its words."""
    return f"{text}\n<!-- mlgrade page {_digest(text)} -->\n"


def is_unchanged(text: str) -> bool:
    """Whether this is a sealed page, with no word added or altered."""
    return _SEAL.findall(text) == [_digest(_SEAL.sub("", text))]


def _digest(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode("utf-8", "replace")).hexdigest()[:12]
