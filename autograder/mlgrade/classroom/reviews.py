"""Which flags staff have cleared.

A "yes" in marks.csv does not say what it answers. So each run remembers the flags that it showed,
and a clearance that is new in the next run is tied to those, for as long as it stays unchanged.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from mlgrade.classroom.download import Handin
from mlgrade.classroom.folder import Folder
from mlgrade.classroom.lateness import UNSURE
from mlgrade.classroom.marks import Marks, MarkSheet
from mlgrade.classroom.people import fold, some
from mlgrade.classroom.stamps import digest
from mlgrade.files import write_atomic
from mlgrade.model.report import Flag, Report


class _Memory(Struct):
    """By student. A flag is known by a digest of itself and of the files that raised it."""

    shown: dict[str, list[str]] = {}
    covered: dict[str, dict[str, list[str]]] = {}  # by each clearance's text


def flags_of(handin: Handin, report: Report | None) -> tuple[Flag, ...]:
    """The doubts about a submission: the download's, then the grader's."""
    return (*handin.flags, *(report.flags if report else ()))


def apply_clearances(
    folder: Folder, sheet: MarkSheet, handins: Sequence[Handin], reports: Mapping[str, Report]
) -> MarkSheet:
    """The sheet with each student's `cleared` filled in, from what the folder remembers."""
    path = folder.path / ".mlgrade-cache" / "reviews"
    before, after = _recall(path), _Memory()
    holding = {}
    for handin in handins:
        flags = [flag for flag in flags_of(handin, reports.get(handin.id)) if flag.holds]
        saved = folder.load(handin.id) if flags else None
        files = saved.files if saved else ""
        holding[handin.id] = {digest(files, handin.submitted, flag)[:16]: flag for flag in flags}
        if flags:
            after.shown[handin.id] = list(holding[handin.id])

    for student, typed in sheet.marks.items():
        earlier = before.covered.get(student, {}) if before else {}
        seen = before.shown.get(student, []) if before else []
        covered = {fold(text): earlier.get(fold(text), seen) for text in typed.reviewed}
        if typed.override is not None:
            # In a folder from before flags held work up, an override has settled what there is.
            text = _override(typed)
            covered[text] = earlier.get(text, seen if before else after.shown.get(student, []))
        if covered:
            after.covered[student] = covered
    if after != before:
        write_atomic(path, msgspec.json.encode(after))

    marks, reopened = dict(sheet.marks), []
    for handin in handins:
        own = marks.get(handin.id, Marks())
        # A group's work is reviewed once, but an override is one member's alone.
        clearances = [
            after.covered[member][fold(text)]
            for member in handin.group or (handin.id,)
            for text in sheet.marks.get(member, Marks()).reviewed
        ]
        if own.override is not None:
            clearances.append(after.covered[handin.id][_override(own)])
        keys = {key for clearance in clearances for key in clearance}
        if cleared := tuple(flag for key, flag in holding[handin.id].items() if key in keys):
            marks[handin.id] = replace(own, cleared=cleared)
        left = [flag for key, flag in holding[handin.id].items() if key not in keys]
        if clearances and any(flag.kind != UNSURE or own.days_late is None for flag in left):
            reopened.append(handin.id)
    again = (
        f"Flagged or resubmitted since they were reviewed or overridden: {some(reopened)}. Look "
        "again, then write something new under 'reviewed', such as 'yes 2'."
    )
    return replace(sheet, marks=marks, notes=(*sheet.notes, *([again] if reopened else [])))


def _override(marks: Marks) -> str:
    return f"override {marks.override}"


def _recall(path: Path) -> _Memory | None:
    """None if there is nothing to go by, so that every "yes" is asked for again."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Memory)
    except (OSError, msgspec.DecodeError):
        return None
