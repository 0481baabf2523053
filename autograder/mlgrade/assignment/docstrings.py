"""What a reference's docstring, and so the student's stub, says of its arguments and result."""

import re

from mlgrade.assignment.model import Function


def part_names(reference: Function) -> tuple[str, ...]:
    """The names in "Returns (w, loss)", "Return w, loss" or a list under "Returns:"."""
    text = reference.__doc__ or ""
    if inline := re.search(r"[Rr]eturns?:?\s+(?:[a-z]+ ){0,2}[`(]+(\w+(?:, \w+)+)[`)]", text):
        return tuple(inline[1].split(", "))
    if bare := re.search(r"[Rr]eturns?:?\s+(\w+(?:, \w+)+)\s*(?:[.:]|$)", text, re.MULTILINE):
        return tuple(bare[1].split(", "))
    section = re.search(r"Returns(?:.*:)?\n(?:\s*-+\n)?((?:.+\n?)+)", text)
    return tuple(re.findall(r"^[\s*-]*(\w+) ?(?:\(.*\))?:", section[1] if section else "", re.M))


def is_positive(reference: Function | None, parameter: str) -> bool:
    """Whether the docstring promises that a parameter is above 0."""
    name = rf"\b{re.escape(parameter)}\b"
    word = r"(?<!non-)\bpositive\b"
    promise = rf"{name}`?\s*>\s*0|\b0\s*<\s*`?{name}|{name}[^.;\n]*{word}|{word}[\w `]*{name}"
    return bool(reference and re.search(promise, reference.__doc__ or ""))
