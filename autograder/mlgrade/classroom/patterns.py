"""Templates for a download's file names: from --pattern, or Blackboard's or Brightspace's."""

import re
from contextlib import suppress
from datetime import datetime, tzinfo
from itertools import takewhile
from typing import Literal

from mlgrade.assignment.policy import in_zone, parse_time
from mlgrade.classroom.members import Member, read_member
from mlgrade.errors import StaffError
from mlgrade.text import decode

_FIELDS = {
    "student": "[^/]+?",
    "name": "[^/]+?",
    "email": "[^/]+?",
    "time": "[^/]+?",
    "attempt": r"\d+",
    "file": ".*",
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ATTEMPT = r"_attempt_\d{4}(?:-\d\d){5}"
BLACKBOARD_RECEIPT = re.compile(rf"({_ATTEMPT})\.txt$")


def system_of(
    listing: list[tuple[str, Member]],
) -> tuple[Literal["blackboard", "brightspace"], str] | None:
    """The system that named most of these files, with its pattern."""
    paths = [path for path, _ in listing if path != "index.html"]

    def prevails(sign: str) -> bool:
        return 2 * sum(bool(re.match(sign, path)) for path in paths) > len(paths)

    if prevails(f"[^/]*{_ATTEMPT}"):
        title = re.sub(r"[{}]", "*", _blackboard_title(listing))
        return "blackboard", title + "_{student}_attempt_{time}_{file}"
    for end in (" - ", "/"):
        if prevails(rf"\d+-\d+ - [^/]*\s[AP]M{end}"):
            return "brightspace", "{student}-* - {name} - {time}" + end + "{file}"
    return None


def _blackboard_title(listing: list[tuple[str, Member]]) -> str:
    """In 'HW_1_ada_attempt_...', the title and the username may both hold underscores."""
    stems = {m: found[1] for path, m in listing if (found := re.match(f"(.*?){_ATTEMPT}", path))}
    columns = zip(*(stem.split("_")[:-1] for stem in stems.values()), strict=False)
    shared = "_".join(same[0] for same in takewhile(lambda parts: len(set(parts)) == 1, columns))
    for member, stem in stems.items():
        if BLACKBOARD_RECEIPT.search(member.path) and not member.problem and member.size < 10**6:
            # Its first line is 'Name: Ada Example (ada)'.
            username = re.match(r".*\((.+)\)", decode(read_member(member)))
            if username and stem.endswith(f"_{username[1]}"):
                title = stem.removesuffix(f"_{username[1]}")
                return title if shared.startswith(title) else shared or "*"
    return shared or "*"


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


def read_time(text: str, zone: tzinfo | None) -> datetime | None:
    """A time in a file name. One without a zone can order attempts, but cannot judge lateness."""
    with suppress(ValueError):
        return parse_time(text, zone)
    clock = _clock_time(text)
    return in_zone(clock, zone) or clock


def _clock_time(text: str) -> datetime | None:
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
