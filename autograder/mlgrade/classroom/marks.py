"""marks.csv, which staff edit: written marks, comments, overrides, lateness and clearances.

Columns are found by title, and any but `student` may be missing. That is what lets every release
open every earlier file, so add titles but never change the meaning of one.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.config import Written, suggestion
from mlgrade.assignment.policy import Extension, parse_extension
from mlgrade.classroom.people import Person, finder, is_rounded, loosen, some, spellings
from mlgrade.classroom.tables import (
    Row,
    Table,
    format_number,
    format_table,
    parse_number,
    read_stacked,
    squash,
)
from mlgrade.classroom.workbooks import SUFFIXES
from mlgrade.errors import StaffError
from mlgrade.files import write_atomic
from mlgrade.model.report import Flag, total

_WHO = ("student", "name")
_NEWER = ("days_late", "reviewed")  # than the first release
_TYPED = ("comment", "override", "reason", "extension", *_NEWER)
_NEW_ROWS = "marks-new-rows.txt"
# A clearance starts with one of these. A spreadsheet writes a ticked box in its own language.
_YES = re.compile(
    r"(yes|y|x+|ok|okay|done|reviewed|cleared|true|wahr|vrai|ja|oui|s[ií])(?![^\W\d])|1$|[✓✔☑✅]",
    re.IGNORECASE,
)
_NO = re.compile(r"|no|n|false|falsch|faux|nein|non|0|-", re.IGNORECASE)


class Marks(Struct, frozen=True, kw_only=True):
    written: dict[str, float] = {}  # by question id; an unmarked question is absent
    comment: str = ""
    override: float | None = None  # the final total, in place of everything else
    reason: str = ""
    extension: Extension | None = None
    days_late: float | None = None  # after the class's due date, in place of the download's time
    reviewed: tuple[str, ...] = ()  # each clearance, in the words in which it was given
    cleared: tuple[Flag, ...] = ()  # what those cover, once `apply_clearances` has worked it out


class MarkSheet(Struct, frozen=True):
    marks: dict[str, Marks] = {}  # by student id
    notes: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()  # which of `days_late` and `reviewed` the file has no column for


class _Rules(Struct, frozen=True):
    """What a sheet's cells are checked against."""

    people: Sequence[Person]
    written: Sequence[Written]
    auto_points: float | None
    zone: tzinfo | None


def load_marks(
    path: Path,
    people: Sequence[Person],
    written: Sequence[Written],
    auto_points: float | None,
    zone: tzinfo | None = None,
) -> MarkSheet:
    """Read marks.csv and any workbook of its name, or create it. Neither is ever written to again.

    Rows for students who lack one go to a text file beside it, for staff to paste in. An override
    may reach `auto_points` plus the written points; pass None where that is not known yet.
    """
    saved_as = (path, *map(path.with_suffix, SUFFIXES))
    if not (paths := [other for other in saved_as if os.path.lexists(other)]):
        header = [*_WHO, *map(_title, written), *_TYPED]
        blank = [""] * (len(header) - len(_WHO))
        rows = [[person.id, person.name, *blank] for person in people]
        # Without the mark, Excel misreads accents and then saves the damage.
        write_atomic(path, format_table([header, *rows], bom=True))
        paths = [path]

    marks, columns, notes = _read(paths, _Rules(people, written, auto_points, zone))
    name = paths[-1].name
    if len(paths) > 1:
        notes.append(f"Marks were read from {' and '.join(p.name for p in paths)} together.")
    notes += [
        f"{name} has no column for a written question. Add one titled '{title}'."
        for title in map(_title, written)
        if title not in columns
    ]
    to_paste = path.with_name(_NEW_ROWS)
    if missing := [person for person in people if person.id not in marks]:
        write_atomic(to_paste, _new_rows(missing, columns))
        notes.append(
            f"{name} has no row for {some(person.id for person in missing)}. "
            f"To mark them, paste in the rows from {to_paste}."
        )
    else:
        to_paste.unlink(missing_ok=True)
    lacks = tuple(title for title in _NEWER if title not in columns)
    return MarkSheet(marks, tuple(notes), lacks)


def read_marks(
    path: Path,
    people: Sequence[Person],
    written: Sequence[Written],
    auto_points: float | None,
    zone: tzinfo | None = None,
) -> MarkSheet:
    """A further sheet, which may hold only some of the students and of the columns."""
    marks, _, notes = _read([path], _Rules(people, written, auto_points, zone))
    return MarkSheet(marks, tuple(notes))


def _read(paths: list[Path], rules: _Rules) -> tuple[dict[str, Marks], dict[str, int], list[str]]:
    """Each student's rows, merged; the last file's columns; and the notes."""
    marks: dict[str, Marks] = {}
    places: dict[str, list[str]] = defaultdict(list)
    notes: list[str] = []
    for path in paths:
        above, parts = read_stacked(path, (*_WHO, *_TYPED), "a 'student' column")
        notes += parts[0].notes
        problems = list(_misplaced(above, parts[0], rules.people))
        for part in parts:
            columns, remarks = _columns(part, rules.written)
            notes += [*remarks, *_unclear(part, columns.get("reviewed"))]
            for row, student, typed, faults in _read_rows(part, columns, rules):
                if student:
                    marks[student], clashes = _merge(marks.get(student, Marks()), typed)
                    earlier = " or ".join(places[student]).replace(f" of {path.name}", "")
                    faults += [f"{cell} differs from {earlier}. Keep one." for cell in clashes]
                    places[student].append(f"row {row.number} of {path.name}")
                who = row.get(columns["student"])
                where = f"row {row.number} ({who})" if who else f"row {row.number}"
                problems += [f"  {where}: {fault}" for fault in faults]
        if problems:
            raise StaffError("\n".join([f"Correct {path}, then run again:", *problems]))
    return marks, columns, list(dict.fromkeys(notes))


def _misplaced(above: list[Row], table: Table, people: Sequence[Person]) -> Iterator[str]:
    """Rows above the header pass for a title, but some spreadsheets sort the header too."""
    find = finder([person.ids for person in people])
    if rows := [str(row.number) for row in above if find(_possible_ids(table, row))]:
        yield (
            f"  row {some(rows)}: a student's row is above the header. Was the header sorted with "
            "the rest? Move it back to the top."
        )


def _possible_ids(table: Table, row: Row) -> list[str]:
    """The row's `student`, as it is and as it would be under each separator."""
    column, line = table.column("student") or 0, table.delimiter.join(row.cells)
    readings = (row.cells, *(line.split(separator) for separator in ",;\t"))
    return [cells[column].strip(table.delimiter + '"') for cells in readings if cells[column:]]


def _unclear(table: Table, reviewed: int | None) -> Iterator[str]:
    cells = {row.number: row.get(reviewed) for row in table.rows}
    if odd := [n for n, cell in cells.items() if not (_YES.match(cell) or _NO.fullmatch(cell))]:
        yield (
            f"{table.path.name}, row {some(map(str, odd))}: 'reviewed' holds the likes of "
            f"'{cells[odd[0]]}', which clears nothing. Write 'yes'."
        )


def _merge(old: Marks, new: Marks) -> tuple[Marks, list[str]]:
    """Two rows of one student as one, and the columns in which they contradict each other."""

    def joined(*texts: str) -> str:
        return "\n".join(dict.fromkeys(filter(None, texts)))

    single = ("override", "extension", "days_late")
    given = {name: getattr(new, name) for name in single if getattr(new, name) is not None}
    clashes = [name for name, mark in new.written.items() if old.written.get(name, mark) != mark]
    clashes += [name for name, value in given.items() if getattr(old, name) not in (None, value)]
    merged = replace(
        old,
        written=old.written | new.written,
        comment=joined(old.comment, new.comment),
        reason=joined(old.reason, new.reason),
        reviewed=(*old.reviewed, *new.reviewed),
        **given,
    )
    return merged, clashes


def _title(question: Written) -> str:
    return f"{question.id} (out of {format_number(question.points)})"


def _columns(table: Table, written: Sequence[Written]) -> tuple[dict[str, int], list[str]]:
    """The position of each known column, by the title that a new file would give it."""
    fixed = {squash(title) + plural: title for title in (*_WHO, *_TYPED) for plural in ("", "s")}
    exact = {question.id: _title(question) for question in written}
    loose = {squash(name): title for name, title in exact.items()}
    columns: dict[str, int] = {}
    strays = []
    for position, cell in enumerate(table.header):
        # The points in a title are a reminder: written.toml may have changed since.
        name = re.sub(r"[\s_]*[(（].*[)）]$", "", cell).casefold()
        question = exact.get(name) or loose.get(squash(name))
        own = fixed.get(squash(name))
        title = (question or own) if name != cell.casefold() else (own or question)
        if title in columns:
            raise StaffError(f"{table.path} has two columns for '{title}'. Keep one.")
        if title:
            columns[title] = position
        elif any(row.get(position) for row in table.rows):
            strays.append((position, cell))
    if "student" not in columns:
        raise StaffError(f"{table.path} has no 'student' column.")

    absent = [title for title in (*exact.values(), *_TYPED) if title not in columns]
    notes = []
    for position, cell in strays:
        # Staff have columns of their own, such as 'reviewer' or 'remarks', which get only a note.
        known = [title for title in absent if title not in (*_NEWER, "reason")]
        if hint := suggestion(cell.casefold(), known + [q for q in exact if exact[q] in absent]):
            raise StaffError(f"{table.path}: unknown column '{cell}'.{hint}")
        which = f"'{cell}'" if cell else f"{position + 1}, which has no title,"
        hint = suggestion(cell.casefold(), absent)
        notes.append(f"Column {which} of {table.path.name} counts for nothing.{hint}")
    return columns, notes


def _read_rows(
    table: Table, columns: dict[str, int], rules: _Rules
) -> Iterator[tuple[Row, str | None, Marks, list[str]]]:
    """Each row with its student's id, its marks and its faults."""
    people = rules.people
    by_id = finder([[person.id] for person in people])
    by_other = finder([person.ids for person in people])
    by_name = finder([spellings(person.name) for person in people])
    alike = Counter(loosen(person.id) for person in people)
    seen: dict[int, int] = {}
    for row in table.rows:
        who, name = row.get(columns["student"]), row.get(columns.get("name"))
        typed, faults = _read_row(row, columns, rules)
        found = sorted(by_id([who]) or by_other([who]))
        if len(found) != 1:
            # A row that nobody has filled in loses nothing, as when a student has left.
            if not found and by_other(_possible_ids(table, row)):
                faults.insert(0, "its cells have another separator than the header's.")
            elif faults or typed != Marks():
                faults.insert(0, _stranger(who, [people[i].id for i in found], people))
            yield row, None, typed, faults
            continue
        person, bearers = people[found[0]], by_name(spellings(name))
        if bearers and found[0] not in bearers:
            other = people[min(bearers)].id
            fault = f"the name '{name}' is that of {other}. Was one column sorted without the rest?"
            faults.insert(0, fault)
        elif found[0] in seen and alike[loosen(person.id)] > 1:
            # Even an empty twin counts: it may be 007 beside 7, after a spreadsheet's rounding.
            faults.insert(0, f"this student already has row {seen[found[0]]}.")
        elif (typed.override is not None or typed.comment) and _is_one_member(who, name, person):
            faults.insert(0, _for_the_whole_group(person))
        seen.setdefault(found[0], row.number)
        yield row, person.id, typed, faults


def _is_one_member(who: str, name: str, group: Person) -> bool:
    """Whether a row that leads to a group names just one of its members."""
    is_named = any(spellings(name) & spellings(member) for member in group.members)
    return bool(group.members) and (
        loosen(who) != loosen(group.id) or (is_named and squash(name) != squash(group.name))
    )


def _for_the_whole_group(group: Person) -> str:
    return (
        f"this is one member of {group.name}, and an override or a comment would reach all "
        f"{len(group.members)}. Give it to this student in the LMS, or to the whole group in a "
        f"row for {group.id} ({group.name})."
    )


def _stranger(who: str, found: list[str], people: Sequence[Person]) -> str:
    if not who:
        return "the student's id is missing."
    if found:
        return f"this id could be any of {some(found)}."
    if is_rounded(who):
        return "a spreadsheet has rounded this id. Format the column as text and type it again."
    return "no such student." + suggestion(who, [person.id for person in people])


def _read_row(row: Row, columns: dict[str, int], rules: _Rules) -> tuple[Marks, list[str]]:
    written, auto_points = rules.written, rules.auto_points
    most = None if auto_points is None else total([auto_points, *(q.points for q in written)])
    faults = []

    def points(title: str, label: str, limit: float | None) -> float | None:
        if not (cell := row.get(columns.get(title))):
            return None
        value = parse_number(cell)
        if value is None:
            faults.append(f"{label} is '{cell}', which is not a number.")
        elif value < 0 or (limit is not None and value > limit):
            allowed = "below 0" if limit is None else f"outside 0 to {format_number(limit)}"
            faults.append(f"{label} is {cell}, {allowed}.")
        elif re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell) and value * 1000 <= (limit or 0):
            faults.append(f"{label} is {cell}, which reads two ways. Write 1250, or 1.2500.")
        return value

    given = {q.id: points(_title(q), q.id, q.points) for q in written}
    override = points("override", "the override", most)
    reason = row.get(columns.get("reason"))
    if override is not None and not reason:
        faults.append("the override has no reason.")
    extension = None
    if cell := row.get(columns.get("extension")):
        try:
            extension = parse_extension(cell, rules.zone)
        except ValueError as error:
            faults.append(f"the extension {error}.")
    days_late = points("days_late", "days_late", 1000)
    reviewed = row.get(columns.get("reviewed"))
    marks = Marks(
        written={name: value for name, value in given.items() if value is not None},
        comment=row.get(columns.get("comment")),
        override=override,
        reason=reason,
        extension=extension,
        days_late=days_late,
        reviewed=(reviewed,) if _YES.match(reviewed) else (),
    )
    return marks, faults


def _new_rows(people: Sequence[Person], columns: dict[str, int]) -> str:
    """Tab-separated, as a spreadsheet takes pasted text, and in the sheet's own column order."""
    who = {columns[title]: title for title in _WHO if title in columns}
    rows = [
        [{"student": p.id, "name": p.name}.get(who.get(i, ""), "") for i in range(max(who) + 1)]
        for p in people
    ]
    return format_table(rows, delimiter="\t")
