"""upload.csv: the instructor's own Canvas or Moodle export, with this assignment filled in."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from mlgrade.classroom.gradebook import Grade, Gradebook
from mlgrade.classroom.people import fold, some
from mlgrade.classroom.roster import Enrolled, Enrolment, Roster
from mlgrade.classroom.tables import (
    Table,
    as_text,
    format_number,
    format_table,
    parse_number,
    squash,
    words,
)
from mlgrade.errors import StaffError
from mlgrade.files import write_atomic

# Canvas checks these by position.
_CANVAS_IDS = ("SIS User ID", "SIS Login ID", "Integration ID", "Root Account")
_CANVAS_ID = r"\s*\((\d+)\)$"
_CANVAS_DROPS = r"(current|final) (score|points|grade)|override (score|grade)"
# What may stand beside the assignment's name in its title. "Losses quiz" is another assignment.
_NUMBERING = r"(hw|homework|assignment|programming|problem|set|pset|ps|pa|lab|week|a|p)?\d*"
_MOODLE_NEEDS = ("Identifier", "Grade", "Last modified (grade)")


class _Entry(Struct, frozen=True):
    student: Enrolled
    grade: Grade
    points: float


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

    `name` and `title` are the assignment's; they find its Canvas column unless `column` names one.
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
        _Entry(student, grade, grade.total)
        for who, student in sorted(enrolment.places, key=lambda place: place[1].row.number)
        if (grade := grades.get(who)) and grade.total is not None
    ]
    included = {entry.grade.student for entry in entries}
    if roster.kind == "canvas":
        text, notes, entries = _canvas(roster.table, entries, book, (title, name), column, scale)
    else:
        text, notes = _moodle(roster.table, entries, book, scale)
    write_atomic(path, text)
    notes += _warnings(entries)
    if left := [grade.student for grade in book.grades if grade.student not in included]:
        notes.append(f"Left out of the upload, for lack of a score or a roster row: {some(left)}.")
    return tuple(notes)


def _warnings(entries: list[_Entry]) -> Iterator[str]:
    if held := [entry.grade.student for entry in entries if entry.grade.open_flags]:
        rows = "1 row that needs" if len(held) == 1 else f"{len(held)} rows that need"
        yield f"The upload holds {rows} review, with the points so far: {some(held, 50)}."
    if waiting := [entry.grade for entry in entries if "unmarked" in entry.grade.pending]:
        unread = sum(any(m.answered and m.score is None for m in g.written) for g in waiting)
        yield (
            f"The upload is provisional for {len(waiting)} of {len(entries)} students: their "
            f"written questions are unmarked and add no points yet ({unread} with answers to read, "
            f"{len(waiting) - unread} left blank). Fill in marks.csv, run again and upload again."
        )
    zeros = [e.grade for e in entries if e.grade.score == 0 and e.grade.override is None]
    if zeros:
        yield (
            f"The upload gives nothing for the code of {some(grade.student for grade in zeros)}. "
            "See why under 'Needs a look' in the report."
        )


def _factor(book: Gradebook, most: float | None, scale: bool | None) -> tuple[float, list[str]]:
    """What to multiply totals by, for an LMS whose maximum is `most`."""
    if most is None:
        here = format_number(book.max_total)
        return 1.0, [f"The export gives no maximum, so the upload holds points out of {here}."]
    if not book.max_total or abs(most - book.max_total) < 0.005:
        return 1.0, []
    if scale is None:
        scale = abs(most - book.max_score) >= 0.005
    facts = (
        f"The assignment is out of {format_number(book.max_total)} here "
        f"and out of {format_number(most)} in the LMS"
    )
    if scale and most > 0:
        return most / book.max_total, [f"{facts}: the upload is scaled to fit. See --no-scale."]
    return 1.0, [f"{facts}: the upload holds the points unscaled. See --scale."]


def _canvas(
    table: Table,
    entries: list[_Entry],
    book: Gradebook,
    names: tuple[str, str],
    wanted: str | None,
    scale: bool | None,
) -> tuple[str, list[str], list[_Entry]]:
    """The file, its notes, and the entries that it holds."""
    column = _canvas_column(table, names, wanted)
    if column is None:
        if wanted and wanted.strip().isdigit():
            raise StaffError(
                f"No column's title in {table.path} ends in ({wanted}). Give --column the title, "
                "or the number in brackets after it."
            )
        title, points = wanted or names[0], format_number(book.max_total, 2)
        if re.search(_CANVAS_DROPS, title, re.IGNORECASE):
            raise StaffError(f"Canvas ignores a column titled '{title}'. Give another: --column.")
        notes = [
            f"The Canvas export has no column for '{title}', so Canvas will offer it as a new "
            "assignment. To fill in one that exists, give its title with --column."
        ]
    else:
        title = table.header[column]
        possible = (row for row in table.rows if "pointspossible" in map(squash, row.cells))
        points = next((row.get(column) for row in possible), "")
        notes = [f"The upload fills in the Canvas column '{title}'."]
    most = _maximum(points)
    factor, scaling = _factor(book, most, scale)
    notes += scaling

    excused = [entry for entry in entries if fold(entry.student.row.get(column)) == "ex"]
    if excused:
        notes.append(f"Excused in Canvas, so left out: {some(e.grade.student for e in excused)}.")
    entries = [entry for entry in entries if entry not in excused]
    notes += _replacing(entries, column, factor)
    if above := _above(entries, factor, most):
        notes.append(f"Canvas will take grades above its maximum as extra credit: {some(above)}.")

    kept = [title for title in (*_CANVAS_IDS, "Section") if table.columns(title)]
    positions = [table.column(title) for title in kept]
    whole, last, first = (table.column(title) for title in ("Student", "LastName", "FirstName"))
    rows = [["Student", "ID", *kept, title]]
    if most is not None:
        rows.append(["    Points Possible", "", *[""] * len(kept), format_number(most, 2)])
    for entry in entries:
        row = entry.student.row
        student = row.get(whole) or f"{row.get(last)}, {row.get(first)}"
        cells = [student, entry.student.lms_id, *map(row.get, positions)]
        rows.append([*cells, format_number(entry.points * factor, 2)])
    delimiter = ";" if table.delimiter == ";" else ","
    return format_table(rows, delimiter=delimiter, bom=table.bom), notes, entries


def _canvas_column(table: Table, names: tuple[str, str], wanted: str | None) -> int | None:
    ids = {
        i: found[1] for i, cell in enumerate(table.header) if (found := re.search(_CANVAS_ID, cell))
    }
    titles = {i: re.sub(_CANVAS_ID, "", table.header[i]) for i in ids}
    if wanted:
        found_by = [
            [i for i, cell in enumerate(table.header) if fold(wanted) in (fold(cell), ids.get(i))],
            [i for i, title in titles.items() if words(title) == words(wanted)],
        ]
    else:
        found_by = [
            [i for i, title in titles.items() if words(title) in map(words, names)],
            [i for i, title in titles.items() if any(_is_numbered(title, n) for n in names)],
        ]
    columns = next(filter(None, found_by), [])
    if len(columns) > 1:
        raise StaffError(
            f"{table.path} has several columns that could be this assignment: "
            f"{some(table.header[i] for i in columns)}. Choose one with --column."
        )
    return columns[0] if columns else None


def _is_numbered(title: str, name: str) -> bool:
    """Whether `title` is `name` after a label, as in 'HW 3: Losses'."""
    parts, own = words(title), words(name)
    label = parts[: -len(own)]
    return parts[-len(own) :] == own and all(re.fullmatch(_NUMBERING, word) for word in label)


def _maximum(cell: str) -> float | None:
    """An exported maximum. It has two decimals, so a mark before three digits groups thousands."""
    return parse_number(re.sub(r"[.,'’\s](?=\d{3}(\D|$))", "", cell))


def _above(entries: list[_Entry], factor: float, most: float | None) -> list[str]:
    return [e.grade.student for e in entries if most and round(e.points * factor, 2) > most]


def _replacing(entries: list[_Entry], column: int | None, factor: float) -> list[str]:
    changed = [
        entry.grade.student
        for entry in entries
        if (old := parse_number(entry.student.row.get(column))) is not None
        and abs(old - entry.points * factor) > 0.006
    ]
    return (
        [f"The upload changes grades that the LMS already has: {some(changed)}."] if changed else []
    )


def _moodle(
    table: Table, entries: list[_Entry], book: Gradebook, scale: bool | None
) -> tuple[str, list[str]]:
    if missing := [title for title in _MOODLE_NEEDS if not table.columns(title)]:
        raise StaffError(
            f"{table.path} lacks the column '{missing[0]}', without which Moodle refuses an "
            "upload. Download the grading worksheet again."
        )
    if table.columns("Scale"):
        raise StaffError(f"{table.path} is graded on a scale. Set the grade type to points.")
    column, maximum = table.column("Grade"), table.column("Maximum Grade")
    most = next(filter(None, (_maximum(row.get(maximum)) for row in table.rows)), None)
    factor, notes = _factor(book, most, scale)
    notes += _replacing(entries, column, factor)

    # Moodle passes over these rows without a word.
    notes.append(
        "Moodle skips a grade that is newer than the worksheet. After each upload, download the "
        "worksheet again for the next --roster."
    )
    if above := _above(entries, factor, most):
        notes.append(f"Moodle will skip grades above its maximum: {some(above)}. See --scale.")
    open_to_change = table.column("Grade can be changed")
    if locked := [
        e.grade.student for e in entries if fold(e.student.row.get(open_to_change)) == "no"
    ]:
        notes.append(f"Moodle will skip grades that are locked: {some(locked)}.")

    spelling = {squash(title): title for title in _MOODLE_NEEDS}
    rows = [[spelling.get(squash(title)) or as_text(title) for title in table.header]]
    # Moodle reads comments back in, so an apostrophe would reach the student. Staff wrote them.
    comments = table.column("Feedback comments")
    for entry in entries:
        points = format_number(entry.points * factor, 2)
        rows.append(
            [
                points if i == column else cell if i == comments else as_text(cell)
                for i, cell in enumerate(entry.student.row.cells)
            ]
        )
    return format_table(rows, bom=table.bom, guard=str), notes
