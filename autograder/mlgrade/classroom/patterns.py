"""--pattern: a template for the file names of systems that are not recognised by themselves."""

import re
from contextlib import suppress
from datetime import datetime

from mlgrade.assignment.policy import parse_time
from mlgrade.errors import StaffError

_FIELDS = {
    "student": "[^/]+?",
    "name": "[^/]+?",
    "email": "[^/]+?",
    "time": "[^/]+?",
    "attempt": r"\d+",
    "file": ".*",
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Fields and `*` take as little as they can, so that an id is never cut short at its start."""
    parts = re.split(r"(\{[^{}]*\}|\*)", pattern)
    fields = [part[1:-1] for part in parts[1::2] if part != "*"]
    if unknown := [field for field in fields if field not in _FIELDS]:
        known = ", ".join(f"{{{field}}}" for field in _FIELDS)
        raise StaffError(f"--pattern has the unknown field {{{unknown[0]}}}. Use {known} or *.")
    if "student" not in fields or len(set(fields)) < len(fields):
        raise StaffError("--pattern needs {student}, and no field twice: try '{student}_{file}'.")

    def translate(position: int, part: str) -> str:
        if position % 2 == 0:
            return re.escape(part)
        return "[^/]*?" if part == "*" else f"(?P<{part[1:-1]}>{_FIELDS[part[1:-1]]})"

    regex = "".join(translate(position, part) for position, part in enumerate(parts))
    return re.compile(regex, re.IGNORECASE | re.DOTALL)


def read_time(text: str) -> datetime | None:
    """A time in a file name. One without a zone can order attempts, but cannot judge lateness."""
    with suppress(ValueError):
        return parse_time(text)
    with suppress(ValueError):
        if match := re.fullmatch(r"(\d{4})" + r"\D?(\d\d)" * 4 + r"(?:\D?(\d\d))?", text):
            year, month, day, hour, minute, second = map(int, match.groups("0"))
            return datetime(year, month, day, hour, minute, second)
        # Brightspace writes 'Mar 4, 2031 905 PM'.
        pattern = r"([a-z]{3})[a-z]*\.? (\d\d?), (\d{4}) (\d\d?)\D?(\d\d)\s?([ap])m"
        if match := re.fullmatch(pattern, text.lower()):
            day, year, hour, minute = map(int, match.group(2, 3, 4, 5))
            hour = hour % 12 + 12 * (match[6] == "p")
            return datetime(year, _MONTHS.index(match[1]) + 1, day, hour, minute)
    return None
