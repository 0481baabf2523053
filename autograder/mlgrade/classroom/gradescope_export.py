"""submission_metadata.yml, which says whose each folder of a Gradescope export is."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import Struct

from mlgrade.assignment.policy import parse_time
from mlgrade.classroom.people import Person
from mlgrade.errors import StaffError
from mlgrade.text import decode


class Recorded(Struct, frozen=True):
    """What mlgrade's own run on Gradescope left in a submission's results."""

    kept_score: float | None = None  # if it was over the limit: the earlier score that stands
    due: datetime | None = None  # the class's
    extensions: tuple[datetime, ...] = ()  # those granted on Gradescope


class Upload(Struct, frozen=True):
    submitters: tuple[Person, ...]
    time: datetime | None
    recorded: Recorded | None


def read_metadata(data: bytes) -> dict[str, Upload]:
    """By folder name. Values are taken as text, so an id keeps its leading zeros."""
    import yaml  # which is slow to import

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    # Some exports end a YAML document between two submissions.
    lines = [line for line in decode(data).split("\n") if line.rstrip() not in ("...", "---")]
    try:
        try:
            root = yaml.compose("\n".join(_without_output(lines)), loader)
        except yaml.YAMLError:  # an alias may point into what was cut
            root = yaml.compose("\n".join(lines), loader)
        return {folder: _upload(node) for folder, node in _fields(root).items()}
    except (yaml.YAMLError, ValueError) as error:
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise StaffError(f"Cannot read submission_metadata.yml: {cause}.") from None


def _without_output(lines: list[str]) -> Iterator[str]:
    """Every attempt's full output is in the file. Parsed, a large class's takes gigabytes."""
    part, skipping = None, False
    for line in lines:
        if key := re.match(r"\S+:\s*$|  :(\w+):", line):
            part, skipping = key[1], key[1] == "history"
        elif part == "results" and (key := re.match(r"    :?(\w+):", line)):
            skipping = key[1] in ("output", "tests")
        if not skipping:
            yield line


def _fields(node: Any) -> dict[str, Any]:
    """A mapping's nodes by key, without the colon that starts a Ruby symbol."""
    pairs = node.value if node and node.id == "mapping" else ()
    return {_text(key).lstrip(":"): value for key, value in pairs}


def _items(node: Any) -> list[Any]:
    return list(node.value) if node and node.id == "sequence" else []


def _text(node: Any) -> str:
    if not node or node.id != "scalar":
        return ""
    if node.tag.endswith("binary"):
        return decode(base64.b64decode(node.value)).strip()
    return "" if not node.style and node.value in ("~", "null") else str(node.value).strip()


def _time(node: Any) -> datetime | None:
    with suppress(ValueError):  # the gradebook lists the students who have no time
        return parse_time(_text(node))
    return None


def _upload(node: Any) -> Upload:
    fields = _fields(node)
    people = []
    for submitter in _items(fields.get("submitters")):
        name, sid, email = (_text(_fields(submitter).get(key)) for key in ("name", "sid", "email"))
        if sid or email or name:
            people.append(Person(id=sid or email or name, name=name, email=email))
    return Upload(tuple(people), _time(fields.get("created_at")), _recorded(fields))


def _recorded(fields: dict[str, Any]) -> Recorded | None:
    results = _fields(fields.get("results"))
    if not (ours := _fields(_fields(results.get("extra_data")).get("mlgrade"))):
        return None
    # The results' own score comes first, since the other may include points marked by hand.
    score = _text(results.get("score")) or _text(fields.get("score")) or "0"
    return Recorded(
        kept_score=float(score) if _text(ours.get("outcome")) == "refused" else None,
        due=_time(ours.get("due")),
        extensions=tuple(filter(None, map(_time, _items(ours.get("extensions"))))),
    )
