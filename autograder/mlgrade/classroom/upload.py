"""upload.csv: the instructor's own export from the LMS, with this assignment filled in."""

from collections.abc import Iterator
from pathlib import Path

from mlgrade.classroom.gradebook import Grade, Gradebook
from mlgrade.classroom.lms import Entry, Item, fill_in
from mlgrade.classroom.people import some
from mlgrade.classroom.roster import Enrolment, Roster
from mlgrade.errors import StaffError
from mlgrade.files import write_atomic


def write_upload(
    path: Path,
    roster: Roster,
    enrolment: Enrolment,
    book: Gradebook,
    *,
    name: str,
    title: str,
    column: str | None = None,
    scale: bool | None = None,
) -> tuple[str, ...]:
    """Write a row for each student who has a total, and return what staff must know first.

    `name` and `title` are the assignment's; they find its column unless `column` names one.
    With `scale` None, totals are scaled to the LMS's maximum, unless that is the maximum of the
    auto-graded questions. An earlier upload is removed first, so a failure leaves no stale one.
    """
    if path.exists() and path.samefile(roster.table.path):
        raise StaffError(f"The roster cannot be {path}, which is rewritten. Use the LMS's export.")
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise StaffError(f"Cannot replace {path}: {error.strerror}.") from None
    if roster.kind == "plain":
        return ()
    grades = {grade.student: grade for grade in book.grades}
    entries = [
        Entry(who, student, grade.total)
        for who, student in enrolment.places
        if (grade := grades.get(who)) and grade.total is not None
    ]
    included = {entry.id for entry in entries}
    item = Item(
        names=(title, name),
        max_total=book.max_total,
        max_score=book.max_score,
        column=column,
        scale=scale,
    )
    text, notes, entries = fill_in(roster, entries, item)
    write_atomic(path, text)
    notes += _warnings([grades[entry.id] for entry in entries])
    if left := [grade.student for grade in book.grades if grade.student not in included]:
        notes.append(f"Left out of the upload, for lack of a score or a roster row: {some(left)}.")
    return tuple(notes)


def _warnings(grades: list[Grade]) -> Iterator[str]:
    if held := [grade.student for grade in grades if grade.open_flags]:
        rows = "1 row that needs" if len(held) == 1 else f"{len(held)} rows that need"
        yield f"The upload holds {rows} review, with the points so far: {some(held, 50)}."
    if waiting := [grade for grade in grades if "unmarked" in grade.pending]:
        unread = sum(any(m.answered and m.score is None for m in g.written) for g in waiting)
        yield (
            f"The upload is provisional for {len(waiting)} of {len(grades)} students: their "
            f"written questions are unmarked and add no points yet ({unread} with answers to read, "
            f"{len(waiting) - unread} left blank). Mark them in marks.csv or with `mlgrade mark`, "
            "run again and upload again."
        )
    zeros = [grade for grade in grades if grade.score == 0 and grade.override is None]
    if zeros:
        yield (
            f"The upload gives nothing for the code of {some(grade.student for grade in zeros)}. "
            "See why under 'Needs a look' in the report."
        )
    if missing := [grade.student for grade in grades if grade.status == "missing"]:
        yield f"The upload gives 0 to those who submitted nothing: {some(missing, 50)}."
