"""The files that Canvas, Moodle and Brightspace import: their own export, with grades filled in."""

import re

from msgspec import Struct

from mlgrade.classroom.people import fold, some
from mlgrade.classroom.roster import Enrolled, Roster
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

# Canvas checks these by position.
_CANVAS_IDS = ("SIS User ID", "SIS Login ID", "Integration ID", "Root Account")
_CANVAS_ID = r"\s*\((\d+)\)$"
_CANVAS_DROPS = r"(current|final) (score|points|grade)|override (score|grade)"
# What may stand beside the assignment's name in its title. "Losses quiz" is another assignment.
_NUMBERING = r"(hw|homework|assignment|programming|problem|set|pset|ps|pa|lab|week|a|p)?\d*"
_BRIGHTSPACE_ITEM = r"(.+?) Points Grade\s*(<.*>)?$"
_MOODLE_NEEDS = ("Identifier", "Grade", "Last modified (grade)")


class Entry(Struct, frozen=True):
    """One row of an upload."""

    id: str  # for messages
    student: Enrolled
    points: float


class Item(Struct, frozen=True, kw_only=True):
    """What is being graded, and how staff want it to go into the LMS."""

    names: tuple[str, ...]  # by which the LMS may know it; a new column takes the first
    max_total: float = 100.0
    max_score: float = 100.0  # totals are not scaled to an LMS maximum of this, unless asked
    column: str | None = None
    scale: bool | None = None
    option: str = "--column"  # how staff set `column`


def fill_in(roster: Roster, entries: list[Entry], item: Item) -> tuple[str, list[str], list[Entry]]:
    """The file for the roster's LMS, what staff must know, and the entries that it holds."""
    entries = sorted(entries, key=lambda entry: entry.student.row.number)
    write = {"canvas": _canvas, "moodle": _moodle, "brightspace": _brightspace}[roster.kind]
    return write(roster, entries, item)


def excused_in_canvas(roster: Roster, item: Item) -> list[Enrolled]:
    """The students whom the export shows as excused from this item."""
    column = _canvas_column(roster.table, item) if roster.kind == "canvas" else None
    return [student for student in roster.students if fold(student.row.get(column)) == "ex"]


def _factor(item: Item, most: float | None) -> tuple[float, list[str]]:
    """What to multiply totals by, for an LMS whose maximum is `most`."""
    if most is None:
        here = format_number(item.max_total)
        return 1.0, [f"The export gives no maximum, so the upload holds points out of {here}."]
    if not item.max_total or abs(most - item.max_total) < 0.005:
        return 1.0, []
    scale = abs(most - item.max_score) >= 0.005 if item.scale is None else item.scale
    facts = (
        f"The assignment is out of {format_number(item.max_total)} here "
        f"and out of {format_number(most)} in the LMS"
    )
    if scale and most > 0:
        advice = " See --no-scale." if item.scale is None else ""
        return most / item.max_total, [f"{facts}: the upload is scaled to fit.{advice}"]
    return 1.0, [f"{facts}: the upload holds the points unscaled. See --scale."]


def _canvas(roster: Roster, entries: list[Entry], item: Item) -> tuple[str, list[str], list[Entry]]:
    table, wanted = roster.table, item.column
    column = _canvas_column(table, item)
    if column is None:
        if wanted and wanted.strip().isdigit():
            raise StaffError(
                f"No column's title in {table.path} ends in ({wanted}). Give {item.option} the "
                "title, or the number in brackets after it."
            )
        title, points = wanted or item.names[0], format_number(item.max_total, 2)
        if re.search(_CANVAS_DROPS, title, re.IGNORECASE):
            raise StaffError(f"Canvas ignores a column titled '{title}'. See {item.option}.")
        notes = [
            f"The Canvas export has no column for '{title}', so Canvas will offer it as a new "
            f"assignment. To fill in one that exists, give its title with {item.option}."
        ]
    else:
        title = table.header[column]
        possible = (row for row in table.rows if "pointspossible" in map(squash, row.cells))
        points = next((row.get(column) for row in possible), "")
        notes = [f"The upload fills in the Canvas column '{title}'."]
    most = _maximum(points)
    factor, scaling = _factor(item, most)
    notes += scaling

    excused = [entry for entry in entries if fold(entry.student.row.get(column)) == "ex"]
    if excused:
        notes.append(f"Excused in Canvas, so left out: {some(e.id for e in excused)}.")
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


def _canvas_column(table: Table, item: Item) -> int | None:
    ids = {
        i: found[1] for i, cell in enumerate(table.header) if (found := re.search(_CANVAS_ID, cell))
    }
    if exact := [i for i, number in ids.items() if number == (item.column or "").strip()]:
        return exact[0]
    return _column(table, {i: re.sub(_CANVAS_ID, "", table.header[i]) for i in ids}, item)


def _column(table: Table, titles: dict[int, str], item: Item) -> int | None:
    """The assignment's column, among those that hold grades under these titles."""
    names = item.names
    if wanted := item.column:
        found_by = [
            [i for i, cell in enumerate(table.header) if fold(wanted) == fold(cell)],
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
            f"{some(table.header[i] for i in columns)}. Choose one with {item.option}."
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


def _above(entries: list[Entry], factor: float, most: float | None) -> list[str]:
    return [e.id for e in entries if most and round(e.points * factor, 2) > most]


def _replacing(entries: list[Entry], column: int | None, factor: float) -> list[str]:
    changed = [
        entry.id
        for entry in entries
        if (old := parse_number(entry.student.row.get(column))) is not None
        and abs(old - entry.points * factor) > 0.006
    ]
    return (
        [f"The upload changes grades that the LMS already has: {some(changed)}."] if changed else []
    )


def _moodle(roster: Roster, entries: list[Entry], item: Item) -> tuple[str, list[str], list[Entry]]:
    table = roster.table
    if missing := [title for title in _MOODLE_NEEDS if not table.columns(title)]:
        raise StaffError(
            f"{table.path} lacks the column '{missing[0]}', without which Moodle refuses an "
            "upload. Download the grading worksheet again."
        )
    if table.columns("Scale"):
        raise StaffError(f"{table.path} is graded on a scale. Set the grade type to points.")
    column, maximum = table.column("Grade"), table.column("Maximum Grade")
    most = next(filter(None, (_maximum(row.get(maximum)) for row in table.rows)), None)
    factor, notes = _factor(item, most)
    notes += _replacing(entries, column, factor)

    # Moodle passes over these rows without a word.
    notes.append(
        "Moodle skips a grade that is newer than the worksheet. After each upload, download the "
        "worksheet again for the next --roster."
    )
    if above := _above(entries, factor, most):
        notes.append(f"Moodle will skip grades above its maximum: {some(above)}. See --scale.")
    open_to_change = table.column("Grade can be changed")
    refusals = ("no", "nein", "non")
    if locked := [e.id for e in entries if fold(e.student.row.get(open_to_change)) in refusals]:
        notes.append(f"Moodle will skip grades that are locked: {some(locked)}.")
    if zeros := [entry.id for entry in entries if round(entry.points * factor, 2) == 0]:
        notes.append(
            "Newer releases of Moodle may not save a grade of 0 from a worksheet. After the "
            f"upload, check these and enter the 0 by hand: {some(zeros, 50)}."
        )

    spelling = {squash(title): title for title in _MOODLE_NEEDS}
    rows = [[spelling.get(squash(title)) or as_text(title) for title in roster.titles]]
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
    return format_table(rows, bom=table.bom, guard=str), notes, entries


def _brightspace(
    roster: Roster, entries: list[Entry], item: Item
) -> tuple[str, list[str], list[Entry]]:
    table = roster.table
    found = {i: re.match(_BRIGHTSPACE_ITEM, cell, re.I) for i, cell in enumerate(table.header)}
    titles = {i: match[1] for i, match in found.items() if match}
    column = _column(table, titles, item)
    if column is None or column not in titles:
        column, title, factor = None, item.column or item.names[0], 1.0
        notes = [
            f"The Brightspace export has no grade item for '{title}'. Have the import create it, "
            f"out of {format_number(item.max_total)}, or name another with {item.option}."
        ]
    else:
        title = titles[column]
        given = re.search(r"MaxPoints:\s*([\d.,]+)", table.header[column], re.IGNORECASE)
        most = _maximum(given[1]) if given else None
        factor, notes = _factor(item, most)
        notes.insert(0, f"The upload fills in the Brightspace item '{title}'.")
        if above := _above(entries, factor, most):
            notes.append(f"Brightspace takes these only if the item can exceed: {some(above)}.")
    notes += _replacing(entries, column, factor)

    ids = [name for name in ("OrgDefinedId", "Username") if table.columns(name)]
    rows = [[*ids, f"{title} Points Grade", "End-of-Line Indicator"]]
    for entry in entries:
        cells = [entry.student.row.get(table.column(name)) for name in ids]
        rows.append([*cells, format_number(entry.points * factor, 2), "#"])
    return format_table(rows, bom=table.bom), notes, entries
