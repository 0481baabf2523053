"""submission_metadata.yml, which says whose each folder of a Gradescope export is."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import yaml
from msgspec import Struct

from mlgrade.assignment.policy import parse_time
from mlgrade.classroom.people import Person
from mlgrade.errors import StaffError
from mlgrade.text import decode

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Upload(Struct, frozen=True):
    submitters: tuple[Person, ...]
    time: datetime | None


def read_metadata(data: bytes) -> dict[str, Upload]:
    """By folder name. Values are taken as text, so an id keeps its leading zeros."""
    # Some exports end a YAML document between two submissions.
    lines = [line for line in decode(data).split("\n") if line.rstrip() not in ("...", "---")]
    try:
        try:
            root = yaml.compose("\n".join(_without_results(lines)), _LOADER)
        except yaml.YAMLError:  # an alias may point into what was cut
            root = yaml.compose("\n".join(lines), _LOADER)
        return {folder: _upload(node) for folder, node in _fields(root).items()}
    except (yaml.YAMLError, ValueError) as error:
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise StaffError(f"Cannot read submission_metadata.yml: {cause}.") from None


def _without_results(lines: list[str]) -> Iterator[str]:
    """Every attempt's full output is in the file. Parsed, a large class's takes gigabytes."""
    skipping = False
    for line in lines:
        if key := re.match(r"\S+:\s*$|  :(\w+):", line):
            skipping = key[1] in ("results", "history")
        if not skipping:
            yield line


def _fields(node: Any) -> dict[str, Any]:
    """A mapping's nodes by key, without the colon that starts a Ruby symbol."""
    if not isinstance(node, yaml.MappingNode):
        return {}
    return {_text(key).lstrip(":"): value for key, value in node.value}


def _text(node: Any) -> str:
    if not isinstance(node, yaml.ScalarNode):
        return ""
    if node.tag.endswith("binary"):
        return decode(base64.b64decode(node.value)).strip()
    return "" if not node.style and node.value in ("~", "null") else str(node.value).strip()


def _upload(node: Any) -> Upload:
    fields = _fields(node)
    listed = fields.get("submitters")
    people = []
    for submitter in listed.value if isinstance(listed, yaml.SequenceNode) else ():
        name, sid, email = (_text(_fields(submitter).get(key)) for key in ("name", "sid", "email"))
        if sid or email or name:
            people.append(Person(id=sid or email or name, name=name, email=email))
    time = None
    with suppress(ValueError):  # the gradebook lists the students who have no time
        time = parse_time(_text(fields.get("created_at")))
    return Upload(tuple(people), time)
