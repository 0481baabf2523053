"""Groups whose members each handed in the group's work."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from mlgrade.classroom.download import Download
from mlgrade.classroom.people import finder
from mlgrade.errors import StaffError
from mlgrade.similarity.parts import Work
from mlgrade.text import decode


def join_groups(
    works: Sequence[Work], path: Path, download: Download
) -> tuple[list[Work], list[str]]:
    """The works, knowing their groups: one a line of the file. A note names each unknown id."""
    try:
        lines = decode(path.read_bytes()).split("\n")
    except OSError as error:
        raise StaffError(f"Cannot read {path}: {error.strerror}.") from None
    find = finder([(*handin.ids, handin.name) for handin in download.handins])
    labels: dict[str, set[str]] = {handin.id: set() for handin in download.handins}
    notes, any_group = [], False
    for number, line in enumerate(lines, 1):
        cells = [cell for raw in re.split(r"[,;\t|]", line) if (cell := raw.strip().strip("\"'"))]
        members = find(cells)
        any_group = any_group or len(members) > 1
        for member in members:
            labels[download.handins[member].id].add(f"{path}, line {number}")
        notes += [
            f"{path}, line {number}: no submission is from '{c}'." for c in cells if not find([c])
        ]
    if not any_group:
        raise StaffError(
            f"No line of {path} names two students of this class. Give each group one line, with "
            "commas between its members' ids."
        )
    joined = [replace(w, team=w.team.union(*(labels[s] for s in w.students))) for w in works]
    return joined, notes
